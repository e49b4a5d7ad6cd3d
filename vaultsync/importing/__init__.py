"""Imports other programs' memories and chats as episodes.

`input_files` finds the files, `formats` picks a reader for each, and `importer` writes what is new.
"""
