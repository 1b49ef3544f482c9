"""A ruleset, as the rules that GitHub lists for a branch."""

from boardbot.standin.branch_rules import queue_method
from boardbot.standin.errors import Json
from boardbot.standin.model import MERGE_METHODS, Repo, Ruleset


def rules(repo: Repo, ruleset: Ruleset) -> list[Json]:
    listed: dict[str, Json] = {}
    narrows_methods = ruleset.merge_methods != MERGE_METHODS
    if ruleset.required_reviews or ruleset.dismiss_stale_reviews or narrows_methods:
        listed["pull_request"] = {
            "required_approving_review_count": ruleset.required_reviews,
            "dismiss_stale_reviews_on_push": ruleset.dismiss_stale_reviews,
            "allowed_merge_methods": list(ruleset.merge_methods),
            "require_code_owner_review": False,
            "require_last_push_approval": False,
            "required_review_thread_resolution": False,
        }
    if ruleset.required_checks or ruleset.up_to_date:
        listed["required_status_checks"] = {
            "required_status_checks": [{"context": name} for name in ruleset.required_checks],
            "strict_required_status_checks_policy": ruleset.up_to_date,
        }
    if ruleset.linear_history:
        listed["required_linear_history"] = {}
    if ruleset.signatures:
        listed["required_signatures"] = {}
    if ruleset.merge_queue:
        branch = ruleset.branch.replace("~DEFAULT_BRANCH", repo.default_branch)
        listed["merge_queue"] = {
            "merge_method": queue_method(repo, branch).upper(),
            "grouping_strategy": "ALLGREEN",
            "check_response_timeout_minutes": 60,
            "max_entries_to_build": 5,
            "max_entries_to_merge": 5,
            "min_entries_to_merge": 1,
            "min_entries_to_merge_wait_minutes": 5,
        }
    source = {
        "ruleset_source_type": "Repository",
        "ruleset_source": repo.full_name,
        "ruleset_id": ruleset.id,
    }
    return [
        {"type": kind, **source} | ({"parameters": parameters} if parameters else {})
        for kind, parameters in listed.items()
    ]
