"""Other programs' memories and chats, brought in as dated entries.

`sources` finds the files and their formats, `readers` their messages, `entries` makes lines of
those, and `filing` writes the lines that the vault does not have.
"""
