"""The vault on disk and in git: setting it up, the one write path, and its history."""
