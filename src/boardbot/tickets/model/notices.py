"""Names for what the core tells people. The words themselves live in `boardbot.checkpoints`.

A comment beside a name lists the keys of `Reply.about` that come with it.
"""

from enum import StrEnum


class Notice(StrEnum):
    # A refused label, drag, close or reopening. Each comes with `column`, where the card stays.
    MOVE_NEEDS_WRITE = "move_needs_write"
    MOVE_NEEDS_APPROVER = "move_needs_approver"
    MOVE_WHILE_RUNNING = "move_while_running"
    MOVE_WHILE_WAITING = "move_while_waiting"
    MOVE_NOT_BY_HAND = "move_not_by_hand"  # wanted
    MOVE_UNKNOWN_COLUMN = "move_unknown_column"  # wanted
    PUT_BACKS_PAUSED = "put_backs_paused"  # minutes

    # Any refused act.
    REJECTED_IS_FINAL = "rejected_is_final"
    ON_THE_PARENT = "on_the_parent"  # parent
    BRANCH_MOVED = "branch_moved"  # commit
    STALE_ANSWER = "stale_answer"

    # A refused command. Each comes with `command`.
    READ_ONLY = "read_only"  # who: "write" or "approvers"
    OWN_REQUEST = "own_request"
    NOTHING_WAITING = "nothing_waiting"
    ALREADY_ANSWERED = "already_answered"  # by
    AGENT_IS_RUNNING = "agent_is_running"
    NOT_RUNNING = "not_running"
    ALREADY_THERE = "already_there"  # column
    ANSWER_THE_CHECKPOINT = "answer_the_checkpoint"
    SUPERSEDED = "superseded"
    NOT_A_CONFIRMATION = "not_a_confirmation"
    NOT_QUESTIONS = "not_questions"
    NOT_FINISHED = "not_finished"
    NOTHING_TO_MERGE = "nothing_to_merge"
    ALREADY_MERGED = "already_merged"
    ALREADY_MERGING = "already_merging"
    BAD_ANSWERS = "bad_answers"  # with `Reply.faults`; id, of an input request
    UNKNOWN_INPUT = "unknown_input"  # given, open (ids, comma-separated)

    # A command that could not be read.
    FEEDBACK_REQUIRED = "feedback_required"
    TWO_DECISIONS = "two_decisions"  # first, second
    NOT_AN_APPROVAL = "not_an_approval"
    DID_YOU_MEAN = "did_you_mean"  # typed, command
    UNKNOWN_COMMAND = "unknown_command"  # typed
    TOO_MANY_COMMANDS = "too_many_commands"  # limit
    EDITED_COMMAND = "edited_command"

    # Fields.
    SET_USAGE = "set_usage"  # valid
    UNKNOWN_FIELD = "unknown_field"  # given, valid
    BAD_FIELD_VALUE = "bad_field_value"  # field, given, valid
    FIELD_NEEDS_WRITE = "field_needs_write"  # field
    FIELD_IS_FIXED = "field_is_fixed"  # field
    REPO_NOT_INSTALLED = "repo_not_installed"  # repo
    REPO_NEEDS_WRITE = "repo_needs_write"  # repo
    REPO_IS_PRIVATE = "repo_is_private"  # repo

    # Types.
    FIELD_TWICE = "field_twice"  # field
    FORM_CUT_SHORT = "form_cut_short"
    TYPE_IS_FIXED = "type_is_fixed"
    TYPE_HAS_NO_PLANS = "type_has_no_plans"
    NO_SCHEDULE = "no_schedule"
    BAD_SCHEDULE = "bad_schedule"  # given
    BAD_TIME_ZONE = "bad_time_zone"  # given
    BAD_STEPS = "bad_steps"  # found, limit
    BAD_ROUNDS = "bad_rounds"  # given, limit
    NO_COMMAND_NAME = "no_command_name"
    BAD_COMMAND_NAME = "bad_command_name"  # given
    UNKNOWN_SKILL = "unknown_skill"  # given, base, valid
    ALREADY_ON_BOARD = "already_on_board"
    DEPENDENCY_CYCLE = "dependency_cycle"  # cycle
    PULL_HAS_TICKET = "pull_has_ticket"  # parent
    PULL_IS_CLOSED = "pull_is_closed"

    # GitHub refused something. Each comes with `cause`.
    COULD_NOT_CHECK = "could_not_check"
    COULD_NOT_CREATE = "could_not_create"  # title
    STILL_IN_MERGE_QUEUE = "still_in_merge_queue"

    # Not refusals.
    REQUEST_IS_FROZEN = "request_is_frozen"
    ANSWERED_ON_PAGE = "answered_on_page"  # command, text
    STATUS = "status"
    HELP = "help"
    NOT_A_TICKET = "not_a_ticket"


class TimelineKind(StrEnum):
    """A line of the timeline. A comment says what `Entry.detail` holds."""

    OPENED = "opened"  # the column
    IMPORTED = "imported"
    ARRIVED = "arrived"  # the intake rule
    MOVED = "moved"  # the column
    FIELD_SET = "field_set"  # `key=value`
    RUN_STARTED = "run_started"  # the run's number
    RUN_RESUMED = "run_resumed"
    RUN_FAILED = "run_failed"  # a Cause
    RUN_PAUSED = "run_paused"
    SENT_BACK = "sent_back"  # a Cause
    STOPPED = "stopped"
    PUSHED = "pushed"  # the commit
    PULL_OPENED = "pull_opened"  # its URL
    PULL_CLOSED = "pull_closed"
    MERGE_ASKED = "merge_asked"  # the commit
    MERGED = "merged"
    ASKED = "asked"  # a Purpose
    DECIDED = "decided"  # a Verdict
    INPUT_ASKED = "input_asked"  # its id
    INPUT_ANSWERED = "input_answered"  # its id
    SIGNED_OFF = "signed_off"  # the commit, if any
    FINISHED = "finished"
    DROPPED = "dropped"
    REJECTED = "rejected"
    REOPENED = "reopened"
    GONE = "gone"  # deleted, transferred or uninstalled
