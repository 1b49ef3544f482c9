"""Short random ids for people to type."""

import secrets

# No vowels, so no words; nothing that is easily read as another character.
_ALPHABET = "bcdfghjkmnpqrstvwxz23456789"


def new_input_id() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(6))
