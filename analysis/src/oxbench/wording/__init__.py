"""Puts findings into sentences and tables. Nothing is computed here."""
