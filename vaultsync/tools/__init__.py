"""The tools that a model is given, for the MCP server and for the hosts' bridge alike.

Listing them imports nothing heavy: a tool imports what it needs when it is called.
"""

from vaultsync.tools.calling import call, described
from vaultsync.tools.spec import ToolSpec

__all__ = ["ToolSpec", "call", "described"]
