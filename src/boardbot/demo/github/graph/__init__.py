"""The GraphQL API. Importing a module registers its resolvers."""

from boardbot.demo.github.graph import mutations, queries
from boardbot.demo.github.graph.engine import execute, sdl

__all__ = ["execute", "mutations", "queries", "sdl"]
