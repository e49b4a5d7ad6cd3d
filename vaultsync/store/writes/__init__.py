"""The one write path, and the checkout by which a sync changes files. Both survive a crash."""
