"""The open vault, on which every feature works: settings, store, index and caches."""
