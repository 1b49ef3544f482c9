"""Every GraphQL document in the package, held to GitHub's published schema."""

import pytest
from graphql import build_schema, parse, validate

from boardbot.github import edits, review_threads
from boardbot.github.api import conversations, pulls, reviews
from boardbot.github.projects import boards, cards, history
from tests.needs import npm_modules


def documents():
    for module in (boards, cards, conversations, history, edits, pulls, reviews, review_threads):
        texts = {name: text for name, text in vars(module).items() if isinstance(text, str)}
        fragments = [text for text in texts.values() if text.lstrip().startswith("fragment ")]
        for name, text in texts.items():
            if text.lstrip().startswith(("query", "mutation")):
                used = [fragment for fragment in fragments if f"...{fragment.split()[1]}" in text]
                yield pytest.param(text + "".join(used), id=f"{module.__name__}.{name}")


@pytest.fixture(scope="module")
def schema():
    published = npm_modules("specs") / "@octokit/graphql-schema/schema.graphql"
    return build_schema(published.read_text(encoding="utf-8"), assume_valid=True)


@pytest.mark.slow
@pytest.mark.parametrize("document", list(documents()))
def test_the_document_is_valid(schema, document):
    assert validate(schema, parse(document)) == []
