"""The tools that a model is given, by the MCP server and by the hosts' bridge alike.

`tool_registry` lists and calls them. Listing them imports nothing heavy: a tool imports what it
needs when it is called.
"""
