"""Prices and headlines from Yahoo Finance: fetched, judged, and laid out for a phone and a note."""
