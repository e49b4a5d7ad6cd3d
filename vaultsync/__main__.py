from vaultsync.cli.start import start

start()
