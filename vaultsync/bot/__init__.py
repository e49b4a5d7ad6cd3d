"""The Telegram bot: it polls for updates, finds who sent each, and answers through `Vault`."""
