"""Statistics of tickets' results, for the command, the API and the page."""
