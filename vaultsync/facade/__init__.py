"""The parts of Vault that have several methods of their own, such as `vault.hot`."""
