"""Pull requests, reviews and merging."""

from uuid import uuid4

from boardbot.standin import access, render
from boardbot.standin.actions import issues, merges, pulls
from boardbot.standin.errors import Json, Refusal, found, invalid
from boardbot.standin.model import AsyncMerge, MergeOrder, Pull, Repo, Review
from boardbot.standin.render.issues import issue_page
from boardbot.standin.rest.issues import update_state, update_text
from boardbot.standin.rest.routing import PULL, REPO, Call, Reply, route

REVIEW = PULL + "/reviews/{review_id}"
_READ, _WRITE = "pull_requests:read", "pull_requests:write"


@route("GET", REPO + "/pulls", _READ)
def list_pulls(call: Call) -> Reply:
    state, head = call.query.get("state", "open"), call.query.get("head", "")
    matching = [
        pull
        for pull in call.repo.pulls.values()
        if state in ("all", pull.state)
        and call.query.get("base") in (None, pull.base_ref)
        # A `head` without its owner filters nothing.
        and (":" not in head or head == f"{pull.head_repo.owner.login}:{pull.head_ref}")
    ]
    direction = "desc" if call.query.get("sort", "created") == "created" else "asc"
    ordered = call.sorted(matching, direction)
    return call.page(ordered, lambda each: render.pull_summary(call.world, each))


@route("GET", PULL, _READ)
def get_pull(call: Call) -> Json:
    pull, faults = call.pull, call.world.faults
    shown = render.pull(call.world, pull)
    commits = (pull.base_sha, pull.head_sha)
    known, pull.mergeability_of = pull.mergeability_of == commits, commits
    if faults.unknown_mergeable and call.caller.is_service:
        faults.unknown_mergeable -= 1
    elif faults.lazy_mergeable and call.caller.is_service and not known:
        return shown
    elif pull.state == "open":
        state = merges.state(pull)
        shown |= {"mergeable": state != "dirty", "mergeable_state": state}
    return shown


def _head_repo(call: Call, owner: str) -> Repo:
    if owner.lower() in ("", call.repo.owner.login.lower()):
        return call.repo
    for repo in call.world.repos.values():
        if repo.parent is call.repo and repo.owner.login.lower() == owner.lower():
            return repo
    raise invalid("PullRequest", "head")


@route("POST", REPO + "/pulls", _WRITE)
def create_pull(call: Call) -> Reply:
    owner, _, head = call.required("head", str).rpartition(":")
    head_repo = _head_repo(call, owner)
    if not call.allows("write"):
        call.require_author_or("write", head_repo.owner)
    pull = pulls.open_pull(
        call.world,
        call.actor,
        call.repo,
        head_repo=head_repo,
        head=head,
        base=call.required("base", str),
        title=call.required("title", str),
        body=call.optional("body", str),
        draft=bool(call.optional("draft", bool)),
    )
    return Reply(render.pull(call.world, pull), 201)


@route("PATCH", PULL, _WRITE)
def update_pull(call: Call) -> Json:
    pull, state = call.pull, call.choice("state", "open", "closed")
    call.require_author_or("triage", pull.author)
    update_text(call, pull)
    if base := call.optional("base", str):
        call.require_author_or("write", pull.author)
        pulls.retarget(call.world, call.actor, pull, base)
    update_state(call, pull, state)
    return render.pull(call.world, pull)


@route("GET", PULL + "/files", _READ)
def list_files(call: Call) -> Reply:
    changes = call.repo.git.changes_since_fork(call.pull.base_sha, call.pull.head_sha)
    return call.page(changes[:3000], render.change)


@route("GET", PULL + "/commits", _READ)
def list_commits(call: Call) -> Reply:
    commits = call.repo.git.log(f"{call.pull.base_sha}..{call.pull.head_sha}")
    return call.page(commits[:250], lambda each: render.commit(call.world, call.repo, each))


@route("PUT", PULL + "/update-branch", _WRITE, "write")
def update_branch(call: Call) -> Reply:
    pull = call.pull
    access.require(call.caller, call.repo, "contents:write", "write")
    if call.optional("expected_head_sha", str) not in (None, pull.head_sha):
        raise Refusal(422, "expected head sha didn't match current head ref.")
    merges.update_branch(call.world, call.actor, pull)
    page = issue_page(call.world, pull)
    return Reply({"message": "Updating pull request branch.", "url": page}, 202)


def _order(call: Call, default_method: str) -> MergeOrder:
    return MergeOrder(
        actor=call.actor,
        method=call.choice("merge_method", "merge", "squash", "rebase") or default_method,
        sha=call.optional("sha", str),
        title=call.optional("commit_title", str),
        message=call.optional("commit_message", str),
    )


@route("GET", PULL + "/merge", _READ)
def check_merged(call: Call) -> Reply:
    found(call.pull.merged_at)
    return Reply(status=204)


@route("PUT", PULL + "/merge", "contents:write", "write")
def merge(call: Call) -> Json:
    sha = merges.merge(call.world, call.pull, _order(call, "merge"))
    return {"sha": sha, "merged": True, "message": "Pull Request successfully merged"}


def _outcome(pull: Pull, status: str, message: str) -> Json:
    sha = {"sha": pull.merge_commit_sha} if status == "merged" else {}
    return {"status": status, "details": {"message": message} | sha}


def _progress(pull: Pull, request: AsyncMerge) -> Json:
    shown = _outcome(pull, request.status, request.message)
    if request.status == "pending":
        shown["details"] |= {
            "uuid": request.uuid,
            "merge_method": request.order.method,
            "merge_action": request.action,
            "expected_head_sha": request.order.sha,
        }
    return shown


@route("PUT", PULL + "/merge-async", "contents:write", "write")
def merge_async(call: Call) -> Reply | Json:
    pull, order = call.pull, _order(call, call.repo.merge_methods[0])
    action = call.choice("merge_action", "default", "direct_merge", "merge_queue") or "default"
    if pull.merged:
        return _outcome(pull, "merged", "Pull request is already merged.")
    if pull in call.repo.merge_queue:
        return _outcome(pull, "enqueued", "Pull request is already in the merge queue.")
    if pull.state != "open" or pull.draft:
        return Reply(_outcome(pull, "failed", "Pull request is closed or a draft."), 400)
    for earlier in pull.async_merges.values():
        if earlier.status == "pending":
            return Reply(_progress(pull, earlier), 409)
    order.sha = order.sha or pull.head_sha
    polls = call.world.faults.merge_polls
    request = AsyncMerge(uuid=str(uuid4()), order=order, action=action, polls_left=polls)
    pull.async_merges[request.uuid] = request
    accepted = Reply(_progress(pull, request), 202)
    if not polls:
        merges.finish(call.world, pull, request)
    return accepted


@route("GET", PULL + "/merge-async/{uuid}", "contents:write", "write")
def poll_merge(call: Call) -> Json:
    request = found(call.pull.async_merges.get(call.params["uuid"]))
    shown = _progress(call.pull, request)
    if request.polls_left:
        request.polls_left -= 1
        if not request.polls_left:
            merges.finish(call.world, call.pull, request)
    return shown


@route("POST", PULL + "/reviews", _WRITE)
def create_review(call: Call) -> Json:
    comments = call.optional("comments", list) or []
    if not all(isinstance(each, dict) for each in comments):
        raise Refusal(422, "Invalid request.\n\ncomments must hold objects.")
    verdict, body = call.optional("event", str), call.optional("body", str)
    commit = call.optional("commit_id", str)
    review = pulls.review(call.world, call.actor, call.pull, verdict, body, commit, comments)
    merges.run_auto_merges(call.world, call.repo)
    return render.review(call.world, review)


@route("GET", PULL + "/reviews", _READ)
def list_reviews(call: Call) -> Reply:
    shown = [each for each in call.pull.reviews if each.is_shown_to(call.actor)]
    return call.page(shown, lambda each: render.review(call.world, each))


def _review(call: Call) -> Review:
    review = call.world.find(Review, call.number("review_id"))
    return found(review if review.pull is call.pull and review.is_shown_to(call.actor) else None)


@route("POST", REVIEW + "/events", _WRITE)
def submit_review(call: Call) -> Json:
    review = _review(call)
    pulls.submit(call.world, review, call.required("event", str), call.optional("body", str))
    merges.run_auto_merges(call.world, call.repo)
    return render.review(call.world, review)


@route("GET", REVIEW, _READ)
def get_review(call: Call) -> Json:
    return render.review(call.world, _review(call))


@route("PUT", REVIEW, _WRITE)
def update_review(call: Call) -> Json:
    review = _review(call)
    call.require_author_or("write", review.author)
    changes = {"body": {"from": review.body or ""}}
    issues.rewrite(call.world, call.actor, review, call.required("body", str))
    pulls.tell_review(call.world, "edited", call.actor, review, changes)
    return render.review(call.world, review)


@route("PUT", REVIEW + "/dismissals", _WRITE, "write")
def dismiss_review(call: Call) -> Json:
    review = _review(call)
    call.required("message", str)
    pulls.dismiss(call.world, call.actor, review)
    merges.run_auto_merges(call.world, call.repo)
    return render.review(call.world, review)


@route("GET", PULL + "/comments", _READ)
@route("GET", REVIEW + "/comments", _READ)
def list_review_comments(call: Call) -> Reply:
    reviews = [_review(call)] if "review_id" in call.params else call.pull.reviews
    shown = [review for review in reviews if review.is_shown_to(call.actor)]
    comments = call.since([comment for review in shown for comment in review.comments])
    return call.page(comments, lambda each: render.review_comment(call.world, each))
