"""Takes text out of git's history: here, on the remote, and on the devices that follow."""
