"""The hooks that coding assistants run, and the bridge that other hosts' shims call.

They run on every message, so they import next to nothing until they find no agent.
"""
