"""The broken configs that apply to a page's repositories, as its viewer may see them."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote

from boardbot.config import CONFIG_PATH
from boardbot.messages.links import Site
from boardbot.store.repositories import Repository


@dataclass(frozen=True)
class BrokenConfig:
    is_shared: bool  # by an organisation's repositories
    # The rest is only for those who can read the file's repository.
    repository: str = ""
    url: str = ""
    problems: tuple[str, ...] = ()


def broken_configs(
    active: Collection[Repository],
    shown: Collection[Repository],
    readable: Collection[int],
    web_url: str,
) -> list[BrokenConfig]:
    applying = {name.lower() for r in shown for name in (r.full_name, r.shared_config_name)}
    found = [
        _describe(source, web_url) if source.id in readable else BrokenConfig(is_shared=True)
        for source in active
        if source.config_problem and source.full_name.lower() in applying
    ]
    return list(dict.fromkeys(found))


def _describe(source: Repository, web_url: str) -> BrokenConfig:
    name = source.full_name
    return BrokenConfig(
        is_shared=name.lower() == source.shared_config_name.lower(),
        repository=name,
        url=Site(web_url, name, name).file_url(quote(source.default_branch), CONFIG_PATH),
        problems=tuple(source.config_problem.splitlines()),
    )
