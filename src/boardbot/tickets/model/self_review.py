"""A second opinion on finished work, from a conversation that did not do the work."""

from boardbot.tickets.model.values import Value


class SelfReview(Value):
    """What a self-review found in one commit. With neither text, it found nothing."""

    commit: str
    findings: str = ""
    failure: str = ""  # why there is no review
    after_rework: bool = False  # the agent has had a turn with the first findings
