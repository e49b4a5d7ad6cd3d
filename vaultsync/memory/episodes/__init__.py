"""Episodes: the private notes that keep what was said in conversations.

`live_turns` stores what a hook sees, and is the place to start. docs/formats.md has the format.
"""
