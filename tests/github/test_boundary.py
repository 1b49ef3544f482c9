"""Only `github/` knows GitHub's paths and documents, and its models ask no more than the specs."""

import ast
import json
import re
from pathlib import Path

import pytest

import boardbot
from boardbot.github import models
from boardbot.github.api import actions, checks, deployments
from tests.needs import npm_modules

SOURCE = Path(boardbot.__file__).parent
MAY_SPEAK_HTTP = ("github/", "standin/", "demo/reviewer.py")
RAW = re.compile(r"^/(repos|orgs|app|installation|user)(/|$)|^\s*(query|mutation)\b[^{]*\{")
SCHEMAS = {
    models.App: "integration",
    models.ChangedFile: "diff-entry",
    models.Comment: "issue-comment",
    models.Commit: "commit",
    models.Installation: "installation",
    models.Issue: "issue",
    models.IssueEvent: "issue-event",
    models.PullRequest: "pull-request-simple",
    models.Repository: "repository",
    models.Review: "pull-request-review",
    models.ReviewComment: "review-comment",
    actions.WorkflowJob: "job",
    actions.WorkflowRun: "workflow-run",
    checks.CheckRun: "check-run",
    checks.CommitStatus: "simple-commit-status",
    deployments.Deployment: "deployment",
    deployments.DeploymentStatus: "deployment-status",
}


def raw_uses(path):
    text = path.read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Constant(value=str(value)) if RAW.search(value):
                yield value
            case ast.Attribute(attr="_client", value=owner) if ast.unparse(owner) != "self":
                yield ast.unparse(node)


def test_no_raw_request_is_made_outside_the_package():
    found = {
        path.relative_to(SOURCE).as_posix(): uses
        for path in SOURCE.rglob("*.py")
        if (uses := list(raw_uses(path)))
    }
    assert "github/api/pulls.py" in found
    assert {name: uses for name, uses in found.items() if not name.startswith(MAY_SPEAK_HTTP)} == {}


@pytest.mark.slow
def test_models_require_only_what_the_spec_requires():
    spec = npm_modules("specs") / "@octokit/openapi/generated/api.github.com.json"
    schemas = json.loads(spec.read_bytes())["components"]["schemas"]
    extra = {
        f"{name}.{key}"
        for model, name in SCHEMAS.items()
        for key in model.model_json_schema()["required"]
        if key not in schemas[name]["required"]
    }
    assert extra == {"integration.slug"}
