"""Finds the credentials inside addresses and inside tools' config files."""

import base64
import re
from contextlib import suppress
from urllib.parse import unquote

from boardbot.redaction import MIN_LENGTH

_LOGIN = re.compile(r"(?<=://)([^\s/]*)@")
_UP_TO_HOST = re.compile(r"(?<=://)(?:(?!://)\S)*(?<!/)@")  # `/@` starts an npm scope
_QUERY = re.compile(r"\?\S*")
_KEY = r"(?:token|pass(?:word|wd|phrase)?|secret|auth(?:ident)?|credentials?|[a-z_-]key|\bkey)"
_VALUE = r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'<]+))"""
_PLACES = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"""{_KEY}["']?[ \t]*[=:][ \t]*(?:(?:Bearer|Basic) )?{_VALUE}""",  # ini, TOML, JSON, YAML
        rf"(?:^|\slogin\s+\S+|\bmachine\s+\S+)\s*password\s+{_VALUE}",  # .netrc
        r"<(?:password|passphrase|token)>([^<\n]*)<",  # Maven
        r'Password"\s+value="([^"\n]*)"',  # NuGet
        r"\b(?:Bearer|Basic) ([\w.~+/=-]{16,})",
        r"^[^\s:#]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(\S+)$",  # .pgpass
        r"\A\s*([\w.~+/-]{16,}=*)\s*\Z",  # a file that is nothing but a token
    )
]
_PRIVATE_KEY = re.compile(r"PRIVATE KEY[A-Z ]*-----(.*?)-----END", re.DOTALL)
# A word, a path, an address or a variable: redacting one would spoil ordinary text.
_ORDINARY = re.compile(r"[a-z]{1,11}|(~|\.{0,2})(/[a-z_.-]+)+|\w+://.*|\$\{?\w+\??\}?")


def without_credentials(addresses: str) -> str:
    """These addresses, with no login and no query."""
    if "://" not in addresses:  # a proxy may be given as USER:PASSWORD@HOST:PORT
        return addresses.rpartition("@")[2]
    return _QUERY.sub("", _UP_TO_HOST.sub("", addresses))


def inside(text: str) -> set[str]:
    """The passwords, tokens and private keys that a file or a value holds."""
    found = {"".join(match.groups("")) for place in _PLACES for match in place.finditer(text)}
    for login in _LOGIN.findall(text):
        user, _, password = login.partition(":")
        found.add(user if password in ("", "x-oauth-basic") else password)
    for body in _PRIVATE_KEY.findall(text):
        found.update(line for line in body.replace("\\n", "\n").split() if len(line) >= 20)
    for each in list(found):
        found.add(unquote(each))
        with suppress(ValueError):  # npm and Docker keep USER:PASSWORD in base64
            plain = base64.b64decode(each, validate=True).decode("ascii")
            found.update([plain.split(":", 1)[-1]] if plain.isprintable() else [])
    return {each for each in found if len(each) >= MIN_LENGTH and not _ORDINARY.fullmatch(each)}
