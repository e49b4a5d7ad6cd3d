"""Calls to outside services: HTTP, the Telegram Bot API, and the optional language model."""
