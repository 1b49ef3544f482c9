"""The REST API. Importing a module registers its routes."""

from boardbot.standin.rest import (
    apps,
    ci,
    comments,
    contents,
    issues,
    labels,
    pulls,
    repos,
    review_requests,
    review_threads,
)
from boardbot.standin.rest.routing import ROUTES, Reply, dispatch

__all__ = [
    "ROUTES",
    "Reply",
    "apps",
    "ci",
    "comments",
    "contents",
    "dispatch",
    "issues",
    "labels",
    "pulls",
    "repos",
    "review_requests",
    "review_threads",
]
