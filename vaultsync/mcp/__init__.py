"""The MCP server: `vaultsync.tools` on the official SDK, over stdio or streamable HTTP."""
