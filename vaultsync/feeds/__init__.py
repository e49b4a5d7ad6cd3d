"""What comes from outside services, fetched and laid out. The jobs write and send it."""
