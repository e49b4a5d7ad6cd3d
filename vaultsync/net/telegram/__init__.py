"""Telegram: what a message is, how it is split and marked up, and the calls to the Bot API."""
