"""Intervals and tests, from the passes of a case."""
