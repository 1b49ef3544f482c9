"""The rules of each ticket type other than a task."""
