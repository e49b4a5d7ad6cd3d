"""What was decided, done and left open, read from the episodes when it is needed."""
