"""A repository's own commands: `setup`, services and `verify`. None of it needs a ticket."""
