"""The `boardbot` command line: one module for each subcommand."""
