"""Other programs' memories and chats, brought in as episodes.

`sources` finds the files and their formats, `readers` their messages, and `choosing` those that the
vault does not have. The package `episodes` writes them.
"""
