"""Finding slash commands in a comment."""
