"""Names for what the core tells people. The words themselves live in `boardbot.checkpoints`.

A comment beside a name lists the keys of `Reply.about` that come with it.
"""

from enum import StrEnum, auto


class Notice(StrEnum):
    # A refused label, drag, close or reopening. Each comes with `column`, where the card stays.
    MOVE_NEEDS_WRITE = auto()
    MOVE_NEEDS_APPROVER = auto()
    MOVE_WHILE_RUNNING = auto()
    MOVE_WHILE_WAITING = auto()
    MOVE_NOT_BY_HAND = auto()  # wanted
    MOVE_UNKNOWN_COLUMN = auto()  # wanted
    PUT_BACKS_PAUSED = auto()  # minutes

    # Any refused act.
    REJECTED_IS_FINAL = auto()
    ON_THE_PARENT = auto()  # parent
    BRANCH_MOVED = auto()  # commit
    STALE_ANSWER = auto()

    # A refused command. Each comes with `command`.
    READ_ONLY = auto()  # who: "write" or "approvers"
    OWN_REQUEST = auto()
    NOTHING_WAITING = auto()
    ALREADY_ANSWERED = auto()  # by
    AGENT_IS_RUNNING = auto()
    NOT_RUNNING = auto()
    ALREADY_THERE = auto()  # column
    ANSWER_THE_CHECKPOINT = auto()
    SUPERSEDED = auto()
    NOT_A_CONFIRMATION = auto()
    NOT_QUESTIONS = auto()
    NOT_FINISHED = auto()
    NOTHING_TO_MERGE = auto()
    ALREADY_MERGED = auto()
    ALREADY_MERGING = auto()
    BAD_ANSWERS = auto()  # with `Reply.faults`; id, of an input request
    UNKNOWN_INPUT = auto()  # given, open (ids, comma-separated)

    # A command that could not be read.
    FEEDBACK_REQUIRED = auto()
    TWO_DECISIONS = auto()  # first, second
    NOT_AN_APPROVAL = auto()
    DID_YOU_MEAN = auto()  # typed, command
    UNKNOWN_COMMAND = auto()  # typed
    TOO_MANY_COMMANDS = auto()  # limit
    EDITED_COMMAND = auto()

    # Fields.
    SET_USAGE = auto()  # valid
    UNKNOWN_FIELD = auto()  # given, valid
    BAD_FIELD_VALUE = auto()  # field, given, valid
    FIELD_NEEDS_WRITE = auto()  # field
    FIELD_IS_FIXED = auto()  # field
    REPO_NOT_INSTALLED = auto()  # repo
    REPO_NEEDS_WRITE = auto()  # repo
    REPO_IS_PRIVATE = auto()  # repo

    # Types.
    FIELD_TWICE = auto()  # field
    FORM_CUT_SHORT = auto()
    TYPE_IS_FIXED = auto()
    TYPE_HAS_NO_PLANS = auto()
    NO_SCHEDULE = auto()
    BAD_SCHEDULE = auto()  # given
    BAD_TIME_ZONE = auto()  # given
    BAD_STEPS = auto()  # found, limit
    BAD_ROUNDS = auto()  # given, limit
    NO_COMMAND_NAME = auto()
    BAD_COMMAND_NAME = auto()  # given
    UNKNOWN_SKILL = auto()  # given, base, valid
    ALREADY_ON_BOARD = auto()
    DEPENDENCY_CYCLE = auto()  # cycle
    PULL_HAS_TICKET = auto()  # parent
    PULL_IS_CLOSED = auto()

    # GitHub refused something. Each comes with `cause`.
    COULD_NOT_CHECK = auto()
    COULD_NOT_CREATE = auto()  # title
    STILL_IN_MERGE_QUEUE = auto()

    # Not refusals.
    REQUEST_IS_FROZEN = auto()
    ANSWERED_ON_PAGE = auto()  # command, text
    STATUS = auto()
    HELP = auto()
    NOT_A_TICKET = auto()


class Happening(StrEnum):
    """A line of the timeline. A comment says what `Entry.detail` holds."""

    OPENED = auto()  # the column
    IMPORTED = auto()
    ARRIVED = auto()  # the intake rule
    MOVED = auto()  # the column
    FIELD_SET = auto()  # `key=value`
    RUN_STARTED = auto()  # the run's number
    RUN_RESUMED = auto()
    RUN_FAILED = auto()  # a Cause
    RUN_PAUSED = auto()
    SENT_BACK = auto()  # a Cause
    STOPPED = auto()
    PUSHED = auto()  # the commit
    PULL_OPENED = auto()  # its URL
    PULL_CLOSED = auto()
    MERGE_ASKED = auto()  # the commit
    MERGED = auto()
    ASKED = auto()  # a Purpose
    DECIDED = auto()  # a Verdict
    INPUT_ASKED = auto()  # its id
    INPUT_ANSWERED = auto()  # its id
    SIGNED_OFF = auto()  # the commit, if any
    FINISHED = auto()
    DROPPED = auto()
    REJECTED = auto()
    REOPENED = auto()
    GONE = auto()  # deleted, transferred or uninstalled
