"""Who may see what: the audience filter, masking secrets, personal topics, and encryption."""
