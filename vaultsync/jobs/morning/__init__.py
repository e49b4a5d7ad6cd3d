"""The morning's jobs: the day's agenda, as a daily note and as a briefing."""
