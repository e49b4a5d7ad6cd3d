"""Chooses the few lines that bear on a message: `recall`, `context`, `ask` and `explain`."""
