"""Set-up that on GitHub takes a repository's settings for branches, rules and merges."""

from collections.abc import Iterable, Sequence

from boardbot.standin.actions import branches
from boardbot.standin.model import MERGE_METHODS, Protection, Ruleset
from boardbot.standin.settings import SHOP, Settings


class BranchSettings(Settings):
    """Renames branches, and sets the rules that pushes and merges must keep."""

    def protect(
        self,
        branch: str = "main",
        *,
        repo: str = SHOP,
        required_checks: Iterable[str] = (),
        required_reviews: int = 0,
        up_to_date: bool = False,
        merge_queue: bool = False,
        dismiss_stale_reviews: bool = False,
        linear_history: bool = False,
        signatures: bool = False,
    ) -> None:
        """Protect a branch: nobody can push to it, or merge into it against these rules."""
        self.world.repo(repo).protections[branch] = Protection(
            required_checks=tuple(required_checks),
            required_reviews=required_reviews,
            up_to_date=up_to_date,
            merge_queue=merge_queue,
            dismiss_stale_reviews=dismiss_stale_reviews,
            linear_history=linear_history,
            signatures=signatures,
        )

    def add_ruleset(
        self,
        branch: str = "~DEFAULT_BRANCH",
        *,
        repo: str = SHOP,
        required_checks: Iterable[str] = (),
        required_reviews: int = 0,
        up_to_date: bool = False,
        merge_queue: bool = False,
        dismiss_stale_reviews: bool = False,
        linear_history: bool = False,
        signatures: bool = False,
        merge_methods: Sequence[str] = MERGE_METHODS,
    ) -> None:
        """Add rules that, unlike those of `protect`, the App can read. Rulesets add up."""
        ruleset = Ruleset(
            id=self.world.fresh(small=True)["id"],
            branch=branch,
            required_checks=tuple(required_checks),
            required_reviews=required_reviews,
            up_to_date=up_to_date,
            merge_queue=merge_queue,
            dismiss_stale_reviews=dismiss_stale_reviews,
            linear_history=linear_history,
            signatures=signatures,
            merge_methods=_checked(merge_methods),
        )
        self.world.repo(repo).rulesets.append(ruleset)

    def remove_rulesets(self, *, repo: str = SHOP) -> None:
        self.world.repo(repo).rulesets.clear()

    def refuse_rules(self, *, repo: str = SHOP) -> None:
        """Answer 403 when asked for rules, as for a private repository on the free plan."""
        self.world.repo(repo).rules_need_upgrade = True

    def allow_merges(self, *methods: str, repo: str = SHOP, auto_merge: bool = True) -> None:
        """Allow only these of `merge`, `squash` and `rebase`."""
        subject = self.world.repo(repo)
        subject.merge_methods, subject.allow_auto_merge = _checked(methods), auto_merge

    def delete_branches_on_merge(self, *, enabled: bool = True, repo: str = SHOP) -> None:
        """Delete each merged branch, retargeting the pull requests into it as whoever merged."""
        self.world.repo(repo).delete_branch_on_merge = enabled

    def rename_branch(self, old: str, new: str, *, by: str = "admin", repo: str = SHOP) -> None:
        """Rename a branch, even the default one. Pull requests into it follow; its own close."""
        subject = self.world.repo(repo)
        if old not in subject.branches or new in subject.branches:
            raise ValueError(f"{repo} must have the branch {old}, and no {new}")
        branches.rename(self.world, self.world.account(by), subject, old, new)


def _checked(methods: Sequence[str]) -> tuple[str, ...]:
    if not methods or not {*methods} <= {*MERGE_METHODS}:
        raise ValueError("name one or more of merge, squash and rebase")
    return tuple(methods)
