"""Creating the GitHub App, on a service that has none yet."""
