"""Applying incoming events to tickets, with the facts that they need from GitHub."""
