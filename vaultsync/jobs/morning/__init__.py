"""The jobs `note`, `collect` and `briefing`: the day's agenda as a daily note and as a message."""
