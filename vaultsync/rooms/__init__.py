"""Rooms: the messages posted in them, their markers, and the news that each has yet to hear."""
