"""The variables, secrets and files that a repository's commands and its agent are given."""
