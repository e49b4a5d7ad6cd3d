"""What the assistant remembers, and how that is found again."""
