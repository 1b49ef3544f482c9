"""Running coding agents: the sandbox, their checkouts, adapters, tools and prompts."""
