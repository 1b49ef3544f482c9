"""Files, branches and commits."""

from base64 import b64decode, encodebytes
from pathlib import PurePosixPath

from boardbot.standin import access, render
from boardbot.standin.actions import pushes
from boardbot.standin.errors import Json, Refusal, found, not_found
from boardbot.standin.git import NO_COMMIT, Entry
from boardbot.standin.render.accounts import api_url
from boardbot.standin.rest.routing import REPO, Call, Reply, route

_INLINE_BYTES = 1024 * 1024


def resolve(call: Call, ref: str, status: int = 404) -> str:
    sha = call.repo.branches.get(ref) or call.repo.git.resolve(ref)
    if sha is None:
        raise Refusal(status, f"No commit found for the ref {ref}")
    return sha


def _entry(entry: Entry) -> Json:
    return {
        "type": "dir" if entry.kind == "tree" else "file",
        "name": PurePosixPath(entry.path).name,
        "path": entry.path,
        "sha": entry.sha,
        "size": entry.size,
    }


@route("GET", REPO + "/contents/{path}", "contents:read")
def get_contents(call: Call) -> Reply | Json:
    git, path = call.repo.git, call.params["path"].strip("/")
    if not call.repo.branches:
        raise Refusal(404, "This repository is empty.")
    sha = resolve(call, call.query.get("ref", call.repo.default_branch))
    entries = git.entries(sha, path)
    if not entries:
        raise not_found()
    if not path or entries[0].kind == "tree":
        return Reply([_entry(each) for each in (git.entries(sha, f"{path}/") if path else entries)])
    content = git.run("cat-file", "blob", entries[0].sha)
    if ".raw" in call.accept:
        return Reply(content)
    if len(content) > _INLINE_BYTES:
        return _entry(entries[0]) | {"encoding": "none", "content": ""}
    return _entry(entries[0]) | {"encoding": "base64", "content": encodebytes(content).decode()}


@route("PUT", REPO + "/contents/{path}", "contents:write", "write")
def put_contents(call: Call) -> Reply:
    repo, path = call.repo, call.params["path"]
    branch = call.optional("branch", str) or repo.default_branch
    if {"", ".", "..", ".git"} & set(path.split("/")):
        raise Refusal(422, "path contains a malformed path component")
    if repo.branches and branch not in repo.branches:
        raise Refusal(404, f"Branch {branch} not found")
    if repo.is_protected(branch):
        raise Refusal(409, "Changes must be made through a pull request.")
    if path.startswith(".github/workflows/"):
        access.require(call.caller, repo, "workflows:write", "write")
    existing = repo.git.entries(repo.branches[branch], path) if repo.branches else []
    if existing and call.required("sha", str) != existing[0].sha:
        raise Refusal(409, f"{path} does not match {call.body['sha']}")
    try:
        content = b64decode(call.required("content", str))
    except ValueError as error:
        raise Refusal(422, "content is not valid Base64") from error
    message = call.required("message", str)
    sha = pushes.commit_files(call.world, call.actor, repo, branch, {path: content}, message)
    written = _entry(repo.git.entries(sha, path)[0])
    body = {"content": written, "commit": {"sha": sha, "message": message}}
    return Reply(body, 200 if existing else 201)


@route("GET", REPO + "/branches", "contents:read")
def list_branches(call: Call) -> Reply:
    repo = call.repo

    def show(name: str) -> Json:
        commit = {"sha": repo.branches[name]}
        return {"name": name, "commit": commit, "protected": repo.is_protected(name)}

    return call.page(sorted(repo.branches), show)


@route("GET", REPO + "/branches/{branch}", "contents:read")
def get_branch(call: Call) -> Json:
    repo, name = call.repo, call.params["branch"]
    if name not in repo.branches:
        raise Refusal(404, "Branch not found")
    rules = repo.protections.get(name)
    checks = list(rules.required_checks) if rules else []
    return {
        "name": name,
        "commit": render.commit(call.world, repo, repo.git.commit(repo.branches[name])),
        "protected": repo.is_protected(name),
        "protection": {
            "enabled": rules is not None,
            "required_status_checks": {
                "enforcement_level": "everyone" if checks else "off",
                "contexts": checks,
                "checks": [{"context": check, "app_id": None} for check in checks],
            },
        },
    }


@route("GET", REPO + "/rules/branches/{branch}", "metadata:read")
def list_branch_rules(call: Call) -> Reply:
    repo = call.repo
    if repo.rules_need_upgrade:
        message = "Upgrade to GitHub Pro or make this repository public to enable this feature."
        raise Refusal(403, message)
    rulesets = repo.rulesets_on(call.params["branch"])
    return call.page([rule for each in rulesets for rule in render.rules(repo, each)], dict)


def _ref(call: Call, branch: str) -> Json:
    return {
        "ref": f"refs/heads/{branch}",
        "url": f"{api_url(call.world, call.repo)}/git/refs/heads/{branch}",
        "object": {"type": "commit", "sha": found(call.repo.branches.get(branch))},
    }


def _branch_in(ref: str) -> str:
    return found(ref.removeprefix("heads/") if ref.startswith("heads/") else None)


@route("GET", REPO + "/git/ref/{ref}", "contents:read")
def get_ref(call: Call) -> Json:
    if not call.repo.branches:
        raise Refusal(409, "Git Repository is empty.")
    return _ref(call, _branch_in(call.params["ref"]))


@route("POST", REPO + "/git/refs", "contents:write", "write")
def create_ref(call: Call) -> Reply:
    branch = _branch_in(call.required("ref", str).removeprefix("refs/"))
    if branch in call.repo.branches:
        raise Refusal(422, "Reference already exists")
    sha = resolve(call, call.required("sha", str), 422)
    pushes.move(call.world, call.actor, call.repo, branch, sha)
    return Reply(_ref(call, branch), 201)


@route("DELETE", REPO + "/git/refs/{ref}", "contents:write", "write")
def delete_ref(call: Call) -> Reply:
    repo, branch = call.repo, _branch_in(call.params["ref"])
    if branch not in repo.branches:
        raise Refusal(422, "Reference does not exist")
    if repo.is_protected(branch) or branch == repo.default_branch:
        raise Refusal(422, "Cannot delete this branch")
    pushes.move(call.world, call.actor, repo, branch, NO_COMMIT)
    return Reply(status=204)


@route("GET", REPO + "/commits/{ref}", "contents:read")
def get_commit(call: Call) -> Json:
    git = call.repo.git
    commit = git.commit(resolve(call, call.params["ref"], 422))
    files = [render.change(each) for each in git.changes_of(commit)]
    return render.commit(call.world, call.repo, commit) | {"files": files}


@route("GET", REPO + "/compare/{basehead}", "contents:read")
def compare(call: Call) -> Json:
    repo, git = call.repo, call.repo.git
    base, head = (resolve(call, ref) for ref in call.params["basehead"].partition("...")[::2])
    ancestor = found(git.merge_base(base, head))
    ahead, behind = git.log(f"{base}..{head}"), git.log(f"{head}..{base}")
    status = ("identical", "ahead", "behind", "diverged")[bool(ahead) + 2 * bool(behind)]
    return {
        "status": status,
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "base_commit": render.commit(call.world, repo, git.commit(base)),
        "merge_base_commit": render.commit(call.world, repo, git.commit(ancestor)),
        "commits": [render.commit(call.world, repo, each) for each in ahead[:250]],
        "files": [render.change(each) for each in git.diff(ancestor, head)[:300]],
    }
