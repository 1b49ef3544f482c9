"""A stand-in for GitHub: REST, GraphQL, git and webhooks, on loopback and in memory.

It imports nothing else of boardbot. `boardbot.demo.github.StandIn` sets it up for use.
"""
