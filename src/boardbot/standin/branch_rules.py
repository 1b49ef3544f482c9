"""What a base branch's protection and rulesets ask of a pull request."""

from collections.abc import Iterator

from boardbot.standin import access
from boardbot.standin.model import MergeOrder, Protection, Pull, Repo, Review, Ruleset
from boardbot.standin.model_ci import PASSED

_METHOD_NAMES = {"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}


def _rules(pull: Pull) -> list[Protection]:
    return pull.repo.rules_on(pull.base_ref)


def has_queue(pull: Pull) -> bool:
    return any(each.merge_queue for each in _rules(pull))


def queue_method(repo: Repo, branch: str) -> str:
    """The method of a branch's merge queue: the first that the rules allow."""
    rules = repo.rules_on(branch)
    allowed = (
        method
        for method in repo.merge_methods
        if all(method in each.merge_methods for each in rules)
        and not (method == "merge" and any(each.linear_history for each in rules))
    )
    return next(allowed, repo.merge_methods[0])


def dismisses_stale_reviews(pull: Pull) -> bool:
    return any(each.dismiss_stale_reviews for each in _rules(pull))


def is_behind(pull: Pull) -> bool:
    """Whether the branch has to be up to date, and is not."""
    required = any(each.up_to_date for each in _rules(pull))
    return required and pull.repo.git.merge_base(pull.base_sha, pull.head_sha) != pull.base_sha


def opinions(pull: Pull, *, writers_only: bool) -> list[Review]:
    """Each reviewer's last approval or request for changes, unless that has been dismissed."""
    latest = {
        each.author: each for each in pull.reviews if each.state not in ("COMMENTED", "PENDING")
    }
    return [
        review
        for author, review in latest.items()
        if review.state != "DISMISSED"
        and (not writers_only or access.has_role(author, pull.repo, "write"))
    ]


def _verdicts(pull: Pull) -> list[str]:
    return [review.state for review in opinions(pull, writers_only=True)]


def review_decision(pull: Pull) -> str | None:
    """GraphQL's `reviewDecision`, which is null unless classic protection requires a review."""
    classic = pull.repo.protections.get(pull.base_ref)
    if not classic or not classic.required_reviews:
        return None
    verdicts, needed = _verdicts(pull), max(each.required_reviews for each in _rules(pull))
    if "CHANGES_REQUESTED" in verdicts:
        return "CHANGES_REQUESTED"
    return "APPROVED" if len(verdicts) >= needed else "REVIEW_REQUIRED"


def unmet_rule(pull: Pull) -> str | None:
    """GitHub's message for the first rule that stops a merge by any method."""
    return next((_worded(each, why) for each in _rules(pull) for why in _unmet(pull, each)), None)


def refused_method(pull: Pull, order: MergeOrder) -> str | None:
    """GitHub's message if the repository or a rule forbids this way of merging."""
    if order.method not in pull.repo.merge_methods:
        return _not_allowed(order.method)
    reasons = (_worded(each, why) for each in _rules(pull) for why in _forbidden(pull, order, each))
    return next(reasons, None)


def _unmet(pull: Pull, rules: Protection) -> Iterator[str]:
    results, behind = pull.repo.builds.results(pull.head_sha), rules.up_to_date and is_behind(pull)
    for name in rules.required_checks:
        found = {result for each, result in results if each == name}
        if not found or behind:
            yield f'Required status check "{name}" is expected.'
        elif unpassed := found - {*PASSED}:
            state = "in progress" if unpassed == {"pending"} else "failing"
            yield f'Required status check "{name}" is {state}.'
    if needed := rules.required_reviews:
        verdicts = _verdicts(pull)
        if count := verdicts.count("CHANGES_REQUESTED"):
            reviews = "review" if count == 1 else "reviews"
            yield f"{count} {reviews} requesting changes by reviewers with write access."
        elif len(verdicts) < needed:
            reviews = "review is" if needed == 1 else "reviews are"
            yield f"At least {needed} approving {reviews} required by reviewers with write access."
    if behind:
        yield "Head branch is not up to date with the base branch."


def _forbidden(pull: Pull, order: MergeOrder, rules: Protection) -> Iterator[str]:
    if order.method not in rules.merge_methods:
        yield _not_allowed(order.method)
    if rules.linear_history and order.method == "merge":
        yield "This branch must not contain merge commits."
    # No commit here is signed. GitHub signs a squash, which it accepts from the author alone.
    if rules.signatures and (order.method, order.actor) != ("squash", pull.author):
        yield "Commits must have verified signatures."


def _not_allowed(method: str) -> str:
    return f"{_METHOD_NAMES[method]} are not allowed on this repository."


def _worded(rules: Protection, reason: str) -> str:
    if isinstance(rules, Ruleset):
        return f"Repository rule violations found\n\n{reason}\n\n"
    return reason
