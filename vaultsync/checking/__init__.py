"""Runs the rules over a vault, and fixes what needs no judgement through the one write path."""
