"""postcond inside other tools: the pytest fixture and the MCP server."""
