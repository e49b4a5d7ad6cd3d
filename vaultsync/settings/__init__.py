"""Every setting: the vault's (config.py), this device's (device.py), and how they are read."""
