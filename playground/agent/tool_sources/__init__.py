"""Where tools come from: the built-in files, Python files, MCP servers and mocks.

`source.py` has the one type that they all are, `registry.py` says who is offered which tool, and
`toolbox.py` builds the tools of a run.
"""
