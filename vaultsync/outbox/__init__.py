"""Wake-ups: a durable queue for each room, this device's targets, and the sending between them."""
