"""What an agent is told besides the request, and what is kept from it."""

from enum import StrEnum

from boardbot.tickets.model.groups import Group
from boardbot.tickets.model.values import Value


class Excerpt(Value):
    """The text of an issue, a pull request or a comment, as an agent may read it."""

    name: str  # such as `acme/shop#12`, or `acme/shop#12#issuecomment-34`
    author: str
    text: str
    title: str = ""
    state: str = ""
    comments: int = 0
    comment_id: int | None = None
    by_outsider: bool = False


class Obstacle(StrEnum):
    """Why a link or an image did not reach the agent."""

    UNAVAILABLE = "unavailable"  # missing or private: the two are never told apart
    OUTSIDER = "outsider"
    TOO_MANY = "too_many"
    NOT_ATTACHED = "not_attached"
    NOT_FETCHED = "not_fetched"
    TOO_LARGE = "too_large"
    NOT_AN_IMAGE = "not_an_image"
    TAKES_NO_IMAGES = "takes_no_images"

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Obstacle.UNAVAILABLE: "it does not exist, or is not open to everyone who can read this ticket",
    Obstacle.OUTSIDER: "someone without write access wrote it, and no writer linked this text",
    Obstacle.TOO_MANY: "it is past the limit for one turn",
    Obstacle.NOT_ATTACHED: "only images attached on GitHub are fetched",
    Obstacle.NOT_FETCHED: "GitHub did not hand it over",
    Obstacle.TOO_LARGE: "it is too large",
    Obstacle.NOT_AN_IMAGE: "it is not a PNG, JPEG, GIF or WebP image",
    Obstacle.TAKES_NO_IMAGES: "this agent does not accept images",
}


class Missed(Value):
    name: str  # of a link, or an image's address
    obstacle: Obstacle


class ContextState(Group):
    """What is known of the issue's surroundings, so that a run reads only what there is."""

    team_labels: list[str] = []  # those that boardbot does not manage
    parent_issue: str = ""  # as `owner/name#number`; it may be private, so it is never shown
    had_comments: bool | None = None  # when it became a ticket; release 0.1.0 did not store it
    left_out: list[int] = []  # the ids of outsiders' comments that the agent was not given
    included: list[int] = []  # and of those that it was
    missed: list[Missed] = []
