"""Finds the facts that a message states: by rules, or with a language model."""
