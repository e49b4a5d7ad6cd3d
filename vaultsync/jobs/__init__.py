"""Work that runs on a schedule: by the agent, by a timer, or by hand with `vaultsync run`."""
