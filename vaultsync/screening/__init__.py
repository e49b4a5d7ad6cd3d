"""The one way in for text from chat, feeds, tools and imports.

`screener` admits a text for a note, and `redaction` the messages of a conversation. Both mask
secrets and find what is personal with the same detectors and the same `known_words`.
"""
