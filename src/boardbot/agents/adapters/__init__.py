"""The two ways of driving an agent: the Agent Client Protocol, and a plain command."""
