"""What vaultsync knows about words, dates and sentences, apart from any vault."""
