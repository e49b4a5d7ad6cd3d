"""Sets a vault up in other programs: systemd, and the assistants. A module for each plans what
`changes` carries out; `units` writes systemd's files."""
