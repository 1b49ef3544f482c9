"""The board tools that agents call over MCP."""
