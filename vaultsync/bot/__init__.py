"""The Telegram bot: it polls, tells who is speaking where, and answers through `Vault`."""
