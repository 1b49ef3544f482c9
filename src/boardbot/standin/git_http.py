"""Git's smart HTTP protocol, by way of `git http-backend`."""

import asyncio
import subprocess
from base64 import b64decode
from collections import defaultdict

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from boardbot.standin import access
from boardbot.standin.actions import pushes
from boardbot.standin.errors import Refusal
from boardbot.standin.git import NO_COMMIT, environment
from boardbot.standin.model import Repo
from boardbot.standin.world import Caller, World

_UPDATE_HOOK = f"""#!/bin/sh
ref=$1 new=$3
case "$ref" in refs/pull/*) echo "error: deny updating a hidden ref" >&2; exit 1;; esac
case " $PROTECTED_REFS " in *" $ref "*)
    echo "error: GH006: Protected branch update failed for $ref." >&2; exit 1;;
esac
if [ -d lfs ] && [ "$new" != {NO_COMMIT} ]; then
    for oid in $(git log -p "$new" --not --all | sed -n 's/^+oid sha256://p'); do
        [ -f "lfs/$oid" ] && continue
        echo "error: GH008: Your push referenced at least 1 unknown Git LFS object:" >&2
        echo "    $oid" >&2
        exit 1
    done
fi
if [ -n "$WORKFLOWS_REFUSED" ] && [ "$new" != {NO_COMMIT} ]; then
    file=$(git log --format= --name-only "$new" --not --all -- .github/workflows | head -n 1)
    if [ -n "$file" ]; then
        echo "refusing to allow a GitHub App to create or update workflow" \\
            "\\`$file\\` without \\`workflows\\` permission" >&2
        exit 1
    fi
fi
"""


class GitServer:
    def __init__(self, world: World) -> None:
        self._world = world
        self._pushing: dict[Repo, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._hooks = world.root / "hooks"
        self._hooks.mkdir(parents=True, exist_ok=True)
        (self._hooks / "update").write_text(_UPDATE_HOOK)
        (self._hooks / "update").chmod(0o755)

    async def handle(self, request: Request) -> Response:
        service = request.url.path.rpartition("/")[2]
        pushing = "git-receive-pack" in (service, request.query_params.get("service"))
        body = await request.body()
        try:
            caller, repo = self.admit(request, pushing)
        except Refusal as refusal:
            challenge = {"WWW-Authenticate": 'Basic realm="GitHub"'}
            return PlainTextResponse(refusal.message, refusal.status, challenge)
        path = "info/refs" if service == "refs" else service
        if service != "git-receive-pack":
            return await self._backend(request, caller, repo, path, body)
        async with self._pushing[repo]:
            response = await self._backend(request, caller, repo, path, body)
            pushes.notice(self._world, caller.account, repo)
        return response

    def admit(self, request: Request, pushing: bool) -> tuple[Caller, Repo]:
        token = _token(request.headers.get("authorization", ""))
        caller = access.identify(self._world, token)
        access.check_credential(self._world, caller, token)
        name = "{owner}/{repo}".format_map(request.path_params).removesuffix(".git")
        repo = self._world.repos.get(name.lower())
        visible = repo is not None and access.can_see(caller, repo)
        if caller.kind == "app" or (caller.kind == "anonymous" and (pushing or not visible)):
            raise Refusal(401, "Invalid username or token.")
        if repo is None or not visible:
            raise Refusal(404, "Repository not found.")
        level = "write" if pushing else "read"
        if not access.allows(caller, repo, f"contents:{level}", level):
            raise Refusal(403, f"Permission to {name}.git denied to {caller.account.login}.")
        return caller, repo

    async def _backend(
        self, request: Request, caller: Caller, repo: Repo, path: str, body: bytes
    ) -> Response:
        may_edit_workflows = access.allows(caller, repo, "workflows:write", "write")
        variables = environment() | {
            "GIT_PROJECT_ROOT": str(repo.git.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "PATH_INFO": f"/{path}",
            "QUERY_STRING": request.url.query,
            "REQUEST_METHOD": request.method,
            "REMOTE_USER": caller.account.login,
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "CONTENT_LENGTH": str(len(body)),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
            "PROTECTED_REFS": " ".join(
                f"refs/heads/{name}" for name in repo.branches if repo.is_protected(name)
            ),
            "WORKFLOWS_REFUSED": "" if may_edit_workflows else "1",
        }
        settings = (
            f"core.hooksPath={self._hooks}",
            "receive.autogc=false",
            "uploadpack.allowFilter=true",
            "uploadpack.allowAnySHA1InWant=true",
        )
        command = ["git", *(flag for each in settings for flag in ("-c", each)), "http-backend"]
        done = await asyncio.to_thread(
            subprocess.run, command, input=body, env=variables, capture_output=True
        )
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(content, int(headers.pop("Status", "200")[:3]), headers)


def _token(authorization: str) -> str:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value
    try:
        user, _, password = b64decode(value).decode().partition(":")
    except ValueError as error:
        raise Refusal(401, "Invalid username or token.") from error
    return password or user
