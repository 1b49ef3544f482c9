"""What each subcommand of `boardbot` does."""
