"""Where tools come from: the built-in files, Python files, MCP servers and mocks."""
