"""boardbot: an agent board on GitHub Issues and Projects."""
