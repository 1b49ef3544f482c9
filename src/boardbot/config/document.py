"""Bytes to a tree of YAML nodes, within limits, with syntax errors put in plain words."""

from collections.abc import Iterator

import yaml

from boardbot.config.problems import ConfigError, Problem

MAX_BYTES = 128 * 1024
MAX_DEPTH = 10
MAX_ALIASES = 20
NULL = "tag:yaml.org,2002:null"


def compose(content: bytes) -> yaml.Node | None:
    """Parse YAML to nodes, which keep their line numbers and text such as `1.10` as typed."""
    if len(content) > MAX_BYTES:
        raise ConfigError([Problem(1, f"the file is larger than {MAX_BYTES // 1024} KiB")])
    try:
        text = yaml.reader.Reader(content).prefix(len(content)).rstrip("\0")
        text = text.replace("\xa0", " ")  # as in settings copied from a web page
        _check_events(text)
        nodes: list[yaml.Node] = list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        raise ConfigError([_syntax_problem(error)]) from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        cause = f"this is not plain text ({error.reason}); save the file as UTF-8"
        raise ConfigError([Problem(line, cause)]) from None
    documents = [node for node in nodes if node.tag != NULL]
    if len(documents) > 1:
        cause = "a second document starts here; remove the `---` above it"
        raise ConfigError([Problem(documents[1].start_mark.line + 1, cause)])
    return documents[0] if documents else None


def _check_events(text: str) -> None:
    """Check the limits on the parser's flat events, before any tree is built."""
    depth = aliases = 0
    for line, event in _events(text):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_DEPTH:
            cause = f"this is nested more than {MAX_DEPTH} levels deep"
        elif aliases > MAX_ALIASES:
            cause = f"there are more than {MAX_ALIASES} aliases"
        elif getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            cause = "YAML reads a leading `!` as a tag; put the value in quotes"
        else:
            continue
        raise ConfigError([Problem(line, cause)])


def _events(text: str) -> Iterator[tuple[int, yaml.Event]]:
    line = 1
    try:
        for event in yaml.parse(text, yaml.SafeLoader):
            line = event.start_mark.line + 1 if event.start_mark else line
            getattr(event, "value", "").encode()  # `"\ud800"` is half a character
            yield line, event
    except (ValueError, OverflowError):  # PyYAML lets these through
        cause = "a `\\u` escape or a version number here is out of range"
        raise ConfigError([Problem(line, cause)]) from None


def _syntax_problem(error: yaml.MarkedYAMLError) -> Problem:
    said, context = error.problem or "", error.context or ""
    # What was never finished is found only later, but is put right where it began.
    is_unfinished = any(part in context for part in ("quoted scalar", "simple key", "flow"))
    mark = (error.context_mark if is_unfinished else None) or error.problem_mark
    if "'\\t'" in said:
        cause = "YAML allows no tab here; use spaces"
    elif mark and (mark.buffer or "").startswith("```", mark.pointer):
        cause = "this is a Markdown code fence, not YAML; remove the line"
    elif "cannot start any token" in said or "alias" in said + context:
        cause = "a value that starts with `@`, `*`, `%` or a backtick needs quotes around it"
    elif "mapping values are not allowed" in said:
        cause = "unexpected `:`; check the indentation, or put a value that holds `:` in quotes"
    elif "simple key" in context:
        cause = "expected `key: value`, with a space after the colon"
    elif "block" in context and "expected <block end>" in said:
        cause = "this does not line up with the lines above; check the indentation and quotes"
    else:
        cause = f"this is not valid YAML: {', '.join(filter(None, [context, said]))}"
    return Problem(mark.line + 1 if mark else 1, cause)
