"""Downloading images that people attached, from GitHub's own hosts and with no credential."""

import asyncio
import re
from dataclasses import dataclass, field

import httpx

from boardbot.github.transport import MOST_REDIRECTS, TIMEOUT
from boardbot.tickets.model.context import Obstacle

DEADLINE = 20.0  # for one image, with its redirects

# Anyone can name a bucket, so only this one of Amazon's is GitHub's.
_IMAGE_HOSTS = (
    "user-images.githubusercontent.com",
    "private-user-images.githubusercontent.com",
    "github-production-user-asset-6210df.s3.amazonaws.com",
)
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ATTACHMENT = re.compile(
    rf"/(?:user-attachments/assets|[\w.-]+/[\w.-]+/assets/\d+|(?:storage/)?user/\d+/files)/{_UUID}"
)
_FORMATS = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes = field(repr=False)


def is_githubs(address: str, web_url: str) -> bool:
    """Whether an image may be asked for there. Every redirect has to pass this too."""
    url, web = _parsed(address), httpx.URL(web_url)
    if url is None or url.userinfo or (url.scheme, url.port) != (web.scheme, web.port):
        return False
    # An Enterprise Server keeps uploads on this subdomain, if it isolates them.
    others = _IMAGE_HOSTS if web.host == "github.com" else (f"media.{web.host}",)
    return url.host in (web.host, *others)


def is_attachment(address: str, web_url: str) -> bool:
    """Whether this is an upload, which never changes. GitHub's other pages may."""
    url = _parsed(address)
    if url is None or not is_githubs(address, web_url):
        return False
    return url.host in _IMAGE_HOSTS or bool(_ATTACHMENT.fullmatch(url.path))


def signed_link(address: str, rendered: list[str]) -> str | None:
    """The link that GitHub's HTML has in place of a private attachment. It has the same UUID."""
    name = re.search(_UUID, address.partition("?")[0])
    return next((each for each in rendered if name and name[0] in each.partition("?")[0]), None)


class Downloader:
    """Has connections of its own, which never carry a token. Close it after use."""

    def __init__(self, web_url: str) -> None:
        self._web_url = web_url
        headers = {"User-Agent": "boardbot", "Accept-Encoding": "identity"}
        self._http = httpx.AsyncClient(headers=headers, timeout=TIMEOUT, follow_redirects=False)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def image(self, address: str, max_bytes: int) -> Image | Obstacle:
        try:
            async with asyncio.timeout(DEADLINE):
                for _ in range(MOST_REDIRECTS + 1):
                    if not is_githubs(address, self._web_url):
                        break
                    async with self._http.stream("GET", address) as response:
                        if response.next_request is None:
                            return await _read(response, max_bytes)
                        address = str(response.next_request.url)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError):
            pass
        return Obstacle.NOT_FETCHED


async def _read(response: httpx.Response, max_bytes: int) -> Image | Obstacle:
    # A page in place of the file is a request to sign in.
    if response.status_code != 200 or "html" in response.headers.get("content-type", ""):
        return Obstacle.NOT_FETCHED
    data = bytearray()
    async for chunk in response.aiter_raw():
        data += chunk
        if len(data) > max_bytes:
            return Obstacle.TOO_LARGE
    media_type = next((name for name, start in _FORMATS.items() if start.match(data)), None)
    return Image(media_type, bytes(data)) if media_type else Obstacle.NOT_AN_IMAGE


def _parsed(address: str) -> httpx.URL | None:
    try:
        url = httpx.URL(address)
        return url if url.host else None
    except (httpx.InvalidURL, ValueError):
        return None
