"""Reading one thing from GitHub, for the other parts of sync."""
