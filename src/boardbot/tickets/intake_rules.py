"""Intake rules: which one an issue falls under, and each one's memory of keys and starts."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from boardbot.tickets.access import Actor, may_move
from boardbot.tickets.model.values import IssueText
from boardbot.tickets.policy import IntakeRule, Policy
from boardbot.tickets.tags import normalise

_HOUR = timedelta(hours=1)
_MAX_HOLDERS = 500


def rule_for(labels: Iterable[str], author: Actor, policy: Policy) -> IntakeRule | None:
    """The first rule that matches an issue.

    A rule with no `author` matches only writers' issues, since a template labels anyone's.
    """
    present = set(map(normalise, labels))
    for rule in policy.intake.rules:
        by_them = author.login.casefold() in rule.author if rule.author else may_move(author)
        if (
            rule.source == "issue"
            and by_them
            and (not rule.label or normalise(rule.label) in present)
        ):
            return rule
    return None


def rule_named(name: str, policy: Policy) -> IntakeRule | None:
    return next((rule for rule in policy.intake.rules if rule.name == name), None)


def failure_rules(policy: Policy) -> list[IntakeRule]:
    return [rule for rule in policy.intake.rules if rule.source != "issue"]


def is_tooling(actor: Actor, policy: Policy) -> bool:
    return any(actor.login.casefold() in rule.author for rule in policy.intake.rules)


def is_only_label(label: str, policy: Policy) -> bool:
    return normalise(label) == normalise(policy.intake.only_label) != ""


def is_left_alone(labels: Iterable[str], policy: Policy) -> bool:
    return bool(policy.intake.only_label) and not any(is_only_label(n, policy) for n in labels)


def duplicate_key(rule: IntakeRule, text: IssueText) -> str:
    """The key that duplicates of this issue share. Empty if the rule looks for none."""
    if rule.duplicate_key.casefold() in ("none", "off"):
        return ""
    before, star, _ = rule.duplicate_key.partition("*")
    pattern = re.escape(before.strip()) + r"\s*(\w[\w-]{0,199})"
    if star and (found := re.search(pattern, f"{text.title}\n{text.body}", re.IGNORECASE)):
        return found[1]
    return " ".join(text.title.casefold().split())


class RuleHistory(BaseModel):
    """The tickets that one rule has admitted, for its duplicate check and hourly cap."""

    starts: list[AwareDatetime] = []
    holders: dict[str, int] = {}  # the latest ticket with each key

    def full_until(self, rule: IntakeRule, now: datetime) -> datetime | None:
        recent = [at for at in self.starts if now - at < _HOUR]
        return recent[-rule.per_hour] + _HOUR if len(recent) >= rule.per_hour else None

    def count(self, now: datetime) -> None:
        self.starts = [*(at for at in self.starts if now - at < _HOUR), now]

    def hold(self, key: str, number: int) -> None:
        if key:
            self.holders.pop(key, None)
            self.holders = dict([*self.holders.items(), (key, number)][-_MAX_HOLDERS:])
