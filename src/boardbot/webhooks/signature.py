"""Whether a delivery comes from GitHub."""

import hmac


def is_signed(secret: str | None, body: bytes, header: str | None) -> bool:
    """Whether the signature matches the body. Always False if there is no secret."""
    if not secret or not header:
        return False
    expected = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
    return hmac.compare_digest(expected.encode(), header.encode())
