"""`status`, and the overview that the app shows. Each feature reports its own problems."""
