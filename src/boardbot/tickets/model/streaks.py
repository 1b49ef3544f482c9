"""Streaks: one person's comments on a ticket, each soon after the one before."""

from pydantic import AwareDatetime, BaseModel


class Streak(BaseModel):
    at: AwareDatetime  # of the last comment that was counted
    comments: int = 0  # with commands or questions, or messages in a chat
    replies: int = 0  # the latest of those, which did nothing but get a reply
