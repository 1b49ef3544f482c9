"""A stand-in for GitHub: REST, GraphQL, git and webhooks, on loopback and in memory."""

from boardbot.demo.github.courier import Delivery
from boardbot.demo.github.faults import Faults
from boardbot.demo.github.gateway import Exchange
from boardbot.demo.github.standin import StandIn

__all__ = ["Delivery", "Exchange", "Faults", "StandIn"]
