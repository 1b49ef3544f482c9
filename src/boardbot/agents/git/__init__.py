"""Git for agents: mirrors, checkouts, and taking commits out of the sandbox."""
