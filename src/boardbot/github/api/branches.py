"""Operations on the rules of branches."""

from dataclasses import dataclass

from pydantic import AliasPath, BaseModel, Field

from boardbot.github.api.base import Operations
from boardbot.github.client import segment
from boardbot.github.errors import RequestRejected


class _Rule(BaseModel):
    type: str
    approvals: int = Field(
        0, validation_alias=AliasPath("parameters", "required_approving_review_count")
    )
    methods: list[str] | None = Field(
        None, validation_alias=AliasPath("parameters", "allowed_merge_methods")
    )


@dataclass(frozen=True)
class BranchRules:
    """What a branch's rulesets add up to. An App cannot read classic branch protection."""

    required_approvals: int = 0
    barred_methods: frozenset[str] = frozenset()
    has_merge_queue: bool = False


class Branches(Operations):
    async def rules(self, branch: str, cache_key: str) -> BranchRules:
        path = f"{self._root}/rules/branches/{segment(branch)}"
        try:
            rules = [rule async for rule in self._list(_Rule, path, cache_key=cache_key)]
        except RequestRejected as rejection:
            if not rejection.missing and not rejection.forbidden:
                raise
            return BranchRules()  # free private repositories and older servers have no rulesets
        types = {rule.type for rule in rules}
        barred = {"merge"} if "required_linear_history" in types else set()
        for allowed in (rule.methods for rule in rules if rule.methods is not None):
            barred |= {"merge", "squash", "rebase"} - set(allowed)
        return BranchRules(
            required_approvals=max((rule.approvals for rule in rules), default=0),
            barred_methods=frozenset(barred),
            has_merge_queue="merge_queue" in types,
        )
