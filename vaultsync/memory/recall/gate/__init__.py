"""Decides which entries bear on a message, and whether any does. docs/ranking.md has the method.

`candidates` shortlists entries, `signals` describes each in numbers, and `network` scores those
with the weights that benchmarks/fit_gate.py has fitted.
"""
