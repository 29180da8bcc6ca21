"""`/mcp-to-skill`: a workflow on an MCP server becomes a script that calls the API behind it."""
