"""The tools that a model is given, for the MCP server and for the hosts' bridge alike.

Listing them imports nothing heavy: a tool imports what it needs when it is called.
"""

from vaultsync.tools.tool_registry import call_tool, described
from vaultsync.tools.tool_types import ToolSpec

__all__ = ["ToolSpec", "call_tool", "described"]
