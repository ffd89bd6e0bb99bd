"""Competitive inhibition: which moments hold the few seats of working memory."""
