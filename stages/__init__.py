"""The five stages and their shared geometry. Small Protocols stand in for all I/O."""
