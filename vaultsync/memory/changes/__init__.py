"""Changes of mind: which later sentence replaces an earlier one."""
