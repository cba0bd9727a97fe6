"""The edge that an agent talks to from inside its run: the hook and the MCP server."""
