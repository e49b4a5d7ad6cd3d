"""Imports other programs' memories and chats as episodes. `readers` parses their files."""
