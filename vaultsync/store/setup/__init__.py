"""`vaultsync init`: starts or adopts a vault, and installs the git hook."""
