"""The day: what was fetched for it, its agenda, and that as a daily note and as a briefing."""
