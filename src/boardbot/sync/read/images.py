"""Fetching a turn's images, within limits. Private ones come by the links that GitHub signs."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import aclosing, suppress

from boardbot.github import GitHubError
from boardbot.github.attachments import Downloader, Image, is_attachment, signed_link
from boardbot.github.references import Reference
from boardbot.sync.read.excerpts import ExcerptReader
from boardbot.tickets.model.context import Obstacle

MAX_IMAGES = 10
MAX_BYTES = 3_500_000  # as Base64, just under the 5 MB that some models take
MAX_TOTAL_BYTES = 10_000_000
_SECONDS = 60


def image_name(address: str) -> str:
    """An image's address for people, without any signature."""
    return address.partition("?")[0][:200]


async def fetch_images(
    reader: ExcerptReader, pages_of: Mapping[str, Sequence[Reference]]
) -> dict[str, Image | Obstacle]:
    """Fetch each image. `pages_of` has the issues and pull requests that may show it."""
    web_url = reader.context.settings.github_url
    found: dict[str, Image | Obstacle] = dict.fromkeys(pages_of, Obstacle.NOT_ATTACHED)
    attached = [address for address in pages_of if is_attachment(address, web_url)]
    found |= dict.fromkeys(attached, Obstacle.TOO_MANY)
    found |= dict.fromkeys(attached[:MAX_IMAGES], Obstacle.NOT_FETCHED)
    rendered: dict[Reference, list[str]] = {}
    private = {each.full_name.lower() for each in (reader.home, reader.work) if each.private}

    async def signed(address: str) -> str | None:
        # On a public page, a private image is another repository's, and must stay there.
        for page in (each for each in pages_of[address] if each.repository in private):
            if page not in rendered:
                rendered[page] = []
                with suppress(GitHubError):
                    rendered[page] = await reader.api(page).conversations.rendered_images(page)
            if link := signed_link(address, rendered[page]):
                return link
        return None

    room = MAX_TOTAL_BYTES
    with suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS), aclosing(Downloader(web_url)) as downloader:
            for address in attached[:MAX_IMAGES]:
                image = await downloader.image(await signed(address) or address, MAX_BYTES)
                size = len(image.data) if isinstance(image, Image) else 0
                found[address] = image if size <= room else Obstacle.TOO_MANY
                room -= size if size <= room else 0
    return found
