"""The endings of checks that GitHub's specs do not list for a check run."""

from boardbot.sync.read.check_runs import state_of


def test_rare_and_unknown_endings_never_pass():
    states = [state_of(ending) for ending in ("stale", "startup_failure", "something_new")]
    assert states == ["cancelled", "failed", "action_required"]
