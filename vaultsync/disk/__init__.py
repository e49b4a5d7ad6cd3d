"""Plain file work that knows nothing of a vault: atomic writes, state files, decoding."""
