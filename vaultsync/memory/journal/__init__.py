"""The private journal, typed or spoken."""
