"""Sets a vault up in other programs: the assistants' hosts, systemd and launchd.

A coding assistant is a row in coding_setup.py. Any other host has a module whose `plan` lists the
changes to its files, and a method in api.py. host_files.py carries a plan out.
"""
