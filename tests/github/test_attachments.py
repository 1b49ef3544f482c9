from contextlib import aclosing

import pytest
from starlette.responses import RedirectResponse, Response

from boardbot.github.attachments import Downloader, Image, is_attachment, is_githubs
from boardbot.tickets.model.context import Obstacle
from tests.agents.adapters.serving import serving

UUID = "0bec7adc-52c5-432f-bca7-c9a3186649b4"
DOTCOM, SERVER = "https://github.com", "https://git.example"
PNG = b"\x89PNG\r\n\x1a\n..."


@pytest.mark.parametrize(
    ("web", "address"),
    [
        (DOTCOM, f"https://github.com/user-attachments/assets/{UUID}"),
        (DOTCOM, f"https://GitHub.com:443/acme/shop/assets/12/{UUID}"),
        (DOTCOM, "https://user-images.githubusercontent.com/1/2.png"),
        (DOTCOM, f"https://private-user-images.githubusercontent.com/1/2-{UUID}.png?jwt=x"),
        (DOTCOM, "https://github-production-user-asset-6210df.s3.amazonaws.com/1/2.png"),
        (SERVER, f"https://git.example/storage/user/3/files/{UUID}"),
        (SERVER, f"https://media.git.example/user/3/files/{UUID}"),
    ],
)
def test_githubs_own_uploads_may_be_fetched(web, address):
    assert is_attachment(address, web)


@pytest.mark.parametrize(
    "origin",
    [
        "http://github.com",
        "https://github.com:8443",
        "https://github.com.example",
        "https://notgithub.com",
        "https://github.com@other.example",
        "https://name:word@github.com",
        "https://other.example\\@github.com",
        "https://raw.githubusercontent.com",
        "https://camo.githubusercontent.com",
        "https://github-production-user-asset-1.s3.amazonaws.com",
        "https://[",
        "https://xn--",
        "file://",
        "//github.com",
        "",
    ],
)
def test_no_other_host_may_be_asked(origin):
    assert not is_githubs(f"{origin}/user-attachments/assets/{UUID}", DOTCOM)


def test_other_pages_and_another_githubs_uploads_are_not_attachments():
    assert not is_attachment("https://github.com/acme/shop/raw/main/a.png", DOTCOM)
    assert not is_attachment("https://user-images.githubusercontent.com/1/2.png", SERVER)


async def test_a_download_stays_on_the_host_and_within_its_limits():
    asked = []

    async def elsewhere(scope, receive, send):
        asked.append(scope["path"])
        await Response(PNG)(scope, receive, send)

    async def github(scope, receive, send):
        await answers[scope["path"]](scope, receive, send)

    async with serving(elsewhere) as other, serving(github) as web, aclosing(Downloader(web)) as d:
        answers = {
            "/image": Response(PNG),
            "/moved": RedirectResponse("/image"),
            "/away": RedirectResponse(f"{other}/image"),
            "/loop": RedirectResponse("/loop"),
            "/gone": Response(PNG, 404),
            "/sign-in": Response("<p>", media_type="text/html"),
            "/large": Response(PNG * 100),
            "/drawing": Response("<svg/>", media_type="image/png"),
        }
        assert [await d.image(web + path, 100) for path in answers] == [
            *[Image("image/png", PNG)] * 2,
            *[Obstacle.NOT_FETCHED] * 4,
            Obstacle.TOO_LARGE,
            Obstacle.NOT_AN_IMAGE,
        ]
    assert asked == []
