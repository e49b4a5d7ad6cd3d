"""Decides which entries bear on a message, and whether any does. docs/ranking.md has the method.

`shortlist` picks entries, `features` describes each in numbers, and `verdict` scores those
with the weights that benchmarks/fit_gate.py has fitted.
"""
