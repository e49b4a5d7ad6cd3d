"""Hot memory: the files that an assistant reads on every turn, kept under their cap."""
