"""People, projects and other named things: reading and writing their notes."""
