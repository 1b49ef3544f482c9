"""Which environment variables a config may set."""

import re

from yaml import Node, ScalarNode

from boardbot.config.document import NULL

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")
_OURS = re.compile(r"BOARDBOT_\w*|HOME|PATH|GIT_(AUTHOR|COMMITTER)_\w+|GIT_(DIR|WORK_TREE)")
# These decide who can read an agent's calls to its model.
_NETWORK = re.compile(
    r"(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE"
    r"|NODE_(EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED|USE_ENV_PROXY)",
    re.IGNORECASE,
)


def text_of(node: Node) -> str:
    """A variable's value as it was typed, so that `1.10` and `yes` stay what they are."""
    return str(node.value) if isinstance(node, ScalarNode) and node.tag != NULL else ""


def problem(name: str, value: Node) -> str | None:
    """Why nobody may set this variable. It quotes no value, and no name but boardbot's own."""
    if not NAME.fullmatch(name):
        return "a variable's name has only letters, digits and `_`, and starts with no digit"
    if name == "PATH":
        return "PATH is boardbot's own; add to it in a command, as in `PATH=bin:$PATH make`"
    if _OURS.fullmatch(name):
        return f"{name} is boardbot's own, and cannot be set"
    if not isinstance(value, ScalarNode):
        return "a variable takes a single value; put it in quotes if it holds a colon or brackets"
    if "\0" in value.value:
        return "a variable cannot hold a NUL character"
    return None


def repository_problem(name: str, value: Node) -> str | None:
    """Why a repository may not set this variable."""
    if _NETWORK.fullmatch(name):
        return f"only the operator can set {name}, which could redirect the agent's model key"
    if isinstance(value, ScalarNode) and re.search(r"\$\{\{\s*(secrets|vars)\.", value.value):
        return "`env` holds plain values; a secret goes in the operator's environments file"
    return problem(name, value)
