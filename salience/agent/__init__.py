"""The MCP door: a few tools by which an agent uses a mind."""
