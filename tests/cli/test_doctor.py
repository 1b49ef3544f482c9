import os

from tests.cli.test_serve import operator_runs
from tests.needs import require
from tests.stories.team import sandbox_kind


async def test_a_sound_set_up_passes(team, operator):
    await team.writer.opens()
    ran = await operator("doctor")
    assert (ran.code, "Failures: 0." in ran.out) == (0, True), ran.out
    assert "built-in workflows: Item closed" in ran.out


async def test_each_fault_is_named_with_its_fix(idle_team, operator):
    team = idle_team
    await team.start(webhook_secret="not the App's secret")
    await team.admin.configures("lauout: five")
    await team.admin.calls("POST", "/repos/acme/shop/labels", {"name": "Review", "color": "ff0000"})
    team.github.grant(workflows=None)
    await team.settle()
    ran = await operator("doctor", agent_command="no-such-agent", environments_file="none.yml")
    assert ran.code == 1
    for fix in (
        "BOARDBOT_WEBHOOK_SECRET",
        "layout",
        "label_prefix",
        "workflows: write",
        "not installed",
        "Cannot read BOARDBOT_ENVIRONMENTS_FILE",
    ):
        assert fix in ran.out


async def test_it_says_what_an_agent_can_read_and_reach(idle_team, operator, tmp_path, monkeypatch):
    require(sandbox_kind() == "bubblewrap", "bubblewrap")
    (tmp_path / "agents.yml").write_text("claude: {command: sh}")
    settings = {"agent": "claude", "agent_command": None, "agents_file": tmp_path / "agents.yml"}
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "a-made-up-subscription")
    said = (await operator("doctor", **settings)).out
    assert "claude connects to its model directly: its shell can read CLAUDE_CODE_OAUTH" in said
    assert "The network is open" in said and "Fix: Set BOARDBOT_NETWORK=restricted" in said

    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-made-up-key")
    said = (await operator("doctor", **settings, network="restricted")).out
    assert "claude reaches api.anthropic.com through boardbot's gateway" in said
    assert "claude connects" not in said and "ok    Network" in said


async def test_wrong_or_missing_credentials_are_named(idle_team, operator):
    assert "Check BOARDBOT_APP_ID" in (await operator("doctor", app_id="9")).out
    assert "boardbot serve" in (await operator("doctor", app_id=None, private_key=None)).out


async def test_a_personal_account_is_told_what_a_board_needs(idle_team, operator):
    idle_team.github.add_repo("write/notes")
    idle_team.github.install("write")
    ran = await operator("doctor")
    assert (ran.code, "BOARDBOT_PROJECTS_TOKEN" in ran.out) == (0, True), ran.out


async def test_a_live_ticket_goes_through_beside_the_service_and_leaves_no_branch(team):
    main = team.repo.branches["main"]
    ran = await operator_runs(team, "doctor", "--live", "acme/shop")
    assert (ran.returncode, ran.stdout.count("ok    Live")) == (0, 25), ran.stdout + ran.stderr
    assert [board.title for board in team.repo.owner.projects] == ["boardbot"]
    await team.polls()
    assert (team.repo.branches, team.agent.turns) == ({"main": main}, [])
    assert (team.issue(1).stands, team.issue(1).pull.state) == (
        ("Done", "done", "reviewed"),
        "merged",
    )


async def test_a_live_ticket_reports_each_assumption_that_fails(idle_team):
    idle_team.github.faults.fail("POST", "graphql", 403, query="userContentEdits", times=None)
    idle_team.github.faults.fail("PUT", "/merge$", 403, times=None)
    ran = await operator_runs(idle_team, "doctor", "--live", "acme/shop")
    assert (ran.returncode, ran.stdout.count("Not so")) == (1, 3), ran.stdout + ran.stderr
    assert (idle_team.issue(1).state, list(idle_team.repo.branches)) == ("not_planned", ["main"])


async def test_an_event_that_an_older_app_lacks_is_advice(idle_team, operator):
    idle_team.github.world.events.remove("pull_request_review_comment")
    ran = await operator("doctor")
    assert (ran.code, "not subscribed to pull_request_review_comment" in ran.out) == (0, True)


async def test_an_optional_event_is_no_warning(idle_team, operator):
    idle_team.github.world.events.remove("sub_issues")
    said = (await operator("doctor")).out
    assert "ok    Events" in said and "ok    Optional events: The App goes without sub_i" in said


async def test_enterprise_server_passes_and_is_told_what_it_lacks(idle_team):
    idle_team.github.become_enterprise_server()
    ran = await operator_runs(idle_team, "doctor", "--live", "acme/shop")
    assert (ran.returncode, ran.stdout.count("Not on this server")) == (0, 3), ran.stdout
    assert "ok    Events" in ran.stdout and "This server has no sub_issues" in ran.stdout
    assert "On version 3.17, a card's move may be undone" in ran.stdout
