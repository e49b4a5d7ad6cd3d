"""A host's conversations: who listens in each, what it was told, and what it comes to."""
