"""Runs `boardbot demo --team`, and saves what the stand-in holds at its end as `github.json`.

It is a process of its own, since the demo takes over logging and signals. With `--stuck`, the
repository's config keeps agents from starting.
"""

import json
import re
import sys
from pathlib import Path

from boardbot.cli.main import main
from boardbot.demo import main as demo
from boardbot.demo.team import story
from boardbot.demo.team.main import run_team

IS_STUCK = "--stuck" in sys.argv


def comments(issue):
    return [
        {
            "id": comment.id,
            "by": comment.author.login,
            "versions": "\n".join([comment.body, *(edit.diff or "" for edit in comment.edits)]),
        }
        for comment in issue.comments
    ]


def ticket(repo, pull):
    issue = repo.issues[int(re.match(r"boardbot/(\d+)", pull.head_ref)[1])]
    events = [event for event in issue.timeline if getattr(event, "event", "") == "labeled"]
    jobs = [job for job in repo.builds.check_runs if job.run.branch == pull.head_ref]
    return {
        "number": issue.number,
        "comments": comments(issue),
        "first_labelled": {event.label.name: event.id for event in reversed(events)},
        "pull": {"id": pull.id, "number": pull.number, "comments": comments(pull)},
        "merged": pull.merged,
        "ci": [{"conclusion": job.conclusion, "log": job.log} for job in jobs],
    }


async def run_and_save(folder, github):
    if IS_STUCK:
        github.commit({".github/boardbot.yml": "auto_claim: false"})
        story.STEP_SECONDS = 0
    ended_well = await run_team(folder, github)
    repo = github.world.repo("acme/shop")
    tickets = sorted((ticket(repo, p) for p in repo.pulls.values()), key=lambda t: t["number"])
    held = {"tickets": tickets, "cart": repo.git.text("show", "main:shop/cart.py")}
    Path("github.json").write_text(json.dumps(held))
    return ended_well


if __name__ == "__main__":
    demo.run_team = run_and_save
    sys.argv[1:] = ["demo", "--team"]
    main()
