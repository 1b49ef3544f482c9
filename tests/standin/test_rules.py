"""Rulesets, linear history, required reviews and their dismissal."""

import pytest

REVIEWS = """{ repository(owner: "acme", name: "shop") { pullRequest(number: 1) {
  reviewDecision
  latestOpinionatedReviews(first: 100, writersOnly: true) { nodes { state commit { oid } } }
} } }"""


async def merge(client, method="merge"):
    return (await client.send("PUT", "pulls/1/merge", merge_method=method)).json()["message"]


async def standing(rig):
    pull = (await rig.app.query(REVIEWS))["repository"]["pullRequest"]
    reviews = pull["latestOpinionatedReviews"]["nodes"]
    return pull["reviewDecision"], [each["state"] for each in reviews]


async def test_rulesets_are_listed_and_classic_protection_is_not(rig):
    rig.github.protect(required_reviews=1, linear_history=True)
    assert await rig.app.get("rules/branches/main") == []
    rig.github.add_ruleset(required_reviews=2, merge_methods=["squash"], merge_queue=True)
    rig.github.add_ruleset("main", required_checks=["test"], up_to_date=True)
    rig.github.add_ruleset("release/1", linear_history=True, signatures=True)
    rules = {each["type"]: each["parameters"] for each in await rig.app.get("rules/branches/main")}
    assert rules["pull_request"]["required_approving_review_count"] == 2
    assert rules["pull_request"]["allowed_merge_methods"] == ["squash"]
    assert rules["merge_queue"]["merge_method"] == "SQUASH"
    assert rules["required_status_checks"]["strict_required_status_checks_policy"]
    others = [each["type"] for each in await rig.app.get("rules/branches/release/1")]
    assert others == ["required_linear_history", "required_signatures"]
    rig.github.remove_rulesets()
    assert await rig.app.get("rules/branches/main") == []
    rig.github.refuse_rules()
    assert await rig.app.status("GET", "rules/branches/main") == 403


@pytest.mark.parametrize(("control", "is_ruleset"), [("protect", False), ("add_ruleset", True)])
async def test_linear_history_refuses_a_merge_commit_only_when_it_is_tried(
    rig, control, is_ruleset
):
    getattr(rig.github, control)(linear_history=True)
    await rig.app.propose()
    assert (await rig.app.get("/repos/acme/shop"))["allow_merge_commit"]
    message = await merge(rig.app)
    assert "This branch must not contain merge commits." in message
    assert message.startswith("Repository rule violations found") is is_ruleset
    assert "successfully" in await merge(rig.app, "rebase")


async def test_rules_narrow_the_method_and_who_may_squash(rig):
    rig.github.add_ruleset(merge_methods=["merge", "squash"], signatures=True)
    await rig.app.propose()
    assert "Rebase merges are not allowed" in await merge(rig.app, "rebase")
    assert "verified signatures" in await merge(rig.app, "merge")
    assert "verified signatures" in await merge(rig.writer, "squash")
    assert "successfully" in await merge(rig.app, "squash")


async def test_the_review_decision_follows_writers_until_a_dismissal(rig):
    await rig.app.propose()
    await rig.stranger.post("pulls/1/reviews", event="APPROVE")
    await rig.writer.post("pulls/1/reviews", event="APPROVE")
    await rig.writer.post("pulls/1/reviews", event="COMMENT", body="Nice")
    rig.github.add_ruleset(required_reviews=2)
    assert await standing(rig) == (None, ["APPROVED"])
    assert "At least 2 approving reviews are required" in await merge(rig.app)
    rig.github.protect(required_reviews=2)
    assert await standing(rig) == ("REVIEW_REQUIRED", ["APPROVED"])
    await rig.admin.post("pulls/1/reviews", event="APPROVE")
    assert await standing(rig) == ("APPROVED", ["APPROVED", "APPROVED"])
    objection = await rig.admin.post("pulls/1/reviews", event="REQUEST_CHANGES", body="No")
    assert await standing(rig) == ("CHANGES_REQUESTED", ["APPROVED", "CHANGES_REQUESTED"])
    path = f"pulls/1/reviews/{objection['id']}/dismissals"
    assert await rig.triager.status("PUT", path, message="Settled") == 403
    assert (await rig.writer.do("PUT", path, message="Settled"))["state"] == "DISMISSED"
    assert (await rig.events())[-1] == "pull_request_review.dismissed"
    assert await standing(rig) == ("REVIEW_REQUIRED", ["APPROVED"])
    assert await rig.writer.status("PUT", path, message="Again") == 422


async def test_a_push_or_a_new_base_dismisses_approvals_and_no_objection(rig):
    first = (await rig.app.propose())["head"]["sha"]
    await rig.admin.post("pulls/1/reviews", event="REQUEST_CHANGES", body="No")
    rig.github.commit({"more.txt": "1"}, branch="feature")
    review = await rig.writer.post("pulls/1/reviews", event="APPROVE", commit_id=first)
    assert review["commit_id"] == first
    rig.github.protect(dismiss_stale_reviews=True)
    rig.github.commit({"other.txt": "1"})
    known = {"If-None-Match": (await rig.app.send("GET", "pulls/1/reviews")).headers["etag"]}
    rig.github.commit({"more.txt": "2"}, branch="feature")
    listed = (await rig.app.send("GET", "pulls/1/reviews", known)).json()
    assert [each["state"] for each in listed] == ["CHANGES_REQUESTED", "DISMISSED"]
    assert (await rig.events()).count("pull_request_review.dismissed") == 1

    await rig.writer.post("pulls/1/reviews", event="APPROVE")
    rig.github.commit({"release.txt": "1"}, branch="release")
    rig.github.add_ruleset("release", dismiss_stale_reviews=True)
    await rig.writer.do("PATCH", "pulls/1", base="release")
    assert await standing(rig) == (None, ["CHANGES_REQUESTED"])
