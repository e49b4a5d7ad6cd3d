"""What `vaultsync status` says about the store, and the records that it reads."""
