import pytest

from boardbot.agents.mcp.run_tokens import RunTokens

TOKEN = RunTokens(b"secret").issue("1-7", 3)


def test_a_token_names_its_run_even_after_a_restart():
    assert RunTokens(b"secret").read(TOKEN) == ("1-7", 3)


@pytest.mark.parametrize(
    "token",
    [
        TOKEN.replace("1-7", "1-8"),
        TOKEN.replace(".3.", ".4."),
        TOKEN[:-1],
        RunTokens(b"another").issue("1-7", 3),
        *("", "..", "é.1.é"),
    ],
)
def test_any_other_token_names_nothing(token):
    assert RunTokens(b"secret").read(token) is None
