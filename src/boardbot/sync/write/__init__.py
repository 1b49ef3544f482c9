"""Writing to GitHub until it shows what each ticket says."""
