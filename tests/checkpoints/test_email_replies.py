import pytest

from boardbot.checkpoints.slash.parser import Parsed, parse
from boardbot.tickets.commands import Command

SENDER = "boardbot[bot] <notifications@github.com>"
MAIL = "Reply with one of these:\n\n/approve\n\n/reject"
QUOTED = "\n".join(f"> {line}" for line in MAIL.split("\n"))
HEADERS = f"From: {SENDER}\nSent: 4 March 2026 09:30\nTo: acme/shop\nSubject: Re: cart"
TAILS = {
    "gmail": f"On Wed, Mar 4, 2026 at 9:30 AM {SENDER} wrote:\n\n{QUOTED}",
    "gmail, wrapped": f"On Wed, Mar 4, 2026 at 9:30 AM boardbot <\n***@***.***>\nwrote:\n{QUOTED}",
    "a quoted line wrapped": "On 4 Mar 2026, boardbot wrote:\n> ```\n> say\n/approve\n> ```",
    "unmarked": f"On Wed, 4 Mar 2026, 09:30 {SENDER} wrote:\n{MAIL}",
    "apple": f"> On 4 Mar 2026, at 09:30, {SENDER} wrote:\n>\n{QUOTED}",
    "apple, unmarked": f"On 4 Mar 2026, at 09:30, boardbot wrote:\n\n\ufeff\n{MAIL}",
    "outlook": f"________________________________\n{HEADERS}\n\n{MAIL}",
    "outlook, bold": f"**From:** {SENDER}\n**Sent:** Wednesday\n\n{MAIL}",
    "outlook, classic": f"-----Original Message-----\n{HEADERS}\n\n{MAIL}",
    "outlook, german": f"Von: {SENDER}\nGesendet: Mittwoch\n\n{MAIL}",
    "forwarded": f"---------- Forwarded message ---------\n{MAIL}",
    "french": f"Le 4 mars 2026 à 09:30, boardbot a écrit :\n\n{MAIL}",
    "japanese": f"2026年3月4日(水) 9:30 {SENDER}:\n\n{MAIL}",
    "no header": f"boardbot[bot] left a comment (acme/shop#7)\n\n{MAIL}",
}


@pytest.mark.parametrize("tail", TAILS.values(), ids=TAILS)
def test_a_reply_counts_but_not_the_mail_that_it_quotes(tail):
    assert parse(f"Not yet.\n\n{tail}") == Parsed(prose="Not yet.")
    reply = f"/request-changes add tests\n{tail}".replace("\n", "\r\n")
    assert parse(reply).commands == (Command(name="request-changes", text="add tests"),)


def test_a_reply_under_the_quoted_mail_counts():
    assert parse(f"{TAILS['gmail']}\n\n/merge") == Parsed((Command(name="merge"),), prose="/merge")


@pytest.mark.parametrize(
    "signature",
    [
        "-- \nwrite\nour office is closed on Fridays",
        "--\nwrite",
        "\nSent from my iPhone",
        "\nGet Outlook for Android<https://example.com>",
        "\nThanks,\nwrite",
        "\nKind regards\nWrite\nHead of Sales\n+1 555 0100\n\nSent from my iPad",
    ],
)
def test_a_signature_is_not_feedback(signature):
    assert parse(f"/approve\n{signature}").commands == (Command(name="approve"),)
    assert parse(f"/reject too slow\n{signature}").commands[0].text == "too slow"
    assert parse(f"/request-changes\n{signature}").commands == (Command(name="request-changes"),)
