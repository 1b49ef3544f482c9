"""Keeping GitHub and the tickets in step, in both directions."""
