"""A task's states and priorities. The CLI and the tools list them without loading YAML."""

STATES = ("open", "doing", "waiting", "done", "archived")
LIVE = STATES[:3]
PRIORITIES = ("high", "normal", "low")
