"""The network: HTTP as a client and a server, the Telegram Bot API, and the language model."""
