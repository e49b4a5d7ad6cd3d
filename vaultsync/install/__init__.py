"""Sets a vault up in other programs: the assistants' hosts, and systemd.

To add a host, write a module like claude_setup.py whose `plan` lists the changes to the host's
files, and a method in api.py. host_files.py carries the plan out.
"""
