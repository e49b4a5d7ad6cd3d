"""Finds the facts that a message states, by rules. Pure: text in and statements out."""
