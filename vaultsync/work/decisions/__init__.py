"""Decisions: a question with a few options, of which the person picks one."""
