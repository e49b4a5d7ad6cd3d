"""Sets a vault up in other programs. `units` writes systemd's files, and `systemd` puts them in."""
