"""What the index knows about words, apart from any vault: how they split, matter and relate."""
