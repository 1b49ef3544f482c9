from boardbot.config import policy_of, read_layer
from boardbot.tickets.model.values import Mode, Stage
from tests.stories.people import git


def written(folder):
    return policy_of(read_layer((folder / ".github/boardbot.yml").read_bytes()))


async def test_by_default_new_issues_start_nothing_and_files_that_exist_are_kept(
    operator, tmp_path
):
    assert (await operator("init", "--profile", " Explorer")).code == 0
    assert (written(tmp_path).first_stage, written(tmp_path).first_mode) == (
        Stage.PARKED,
        Mode.SPA_PLAN,
    )
    assert len(list((tmp_path / ".github/ISSUE_TEMPLATE").iterdir())) == 6
    assert "Kept" in (await operator("init", "--auto-start")).out
    assert written(tmp_path).first_stage is Stage.PARKED
    assert "developer, maintainer, explorer" in (await operator("init", "--profile", "boss")).out


async def test_labels_that_the_team_uses_already_bring_a_prefix(idle_team, operator, tmp_path):
    await idle_team.admin.calls(
        "POST", "/repos/acme/shop/labels", {"name": "blocked", "color": "ff0000"}
    )
    git("init", "-q", cwd=tmp_path)
    git("remote", "add", "origin", f"{idle_team.github.url}/acme/shop.git", cwd=tmp_path)
    assert "already uses blocked" in (await operator("init", "--auto-start", data_dir="new")).out
    assert (written(tmp_path).label_prefix, written(tmp_path).first_stage) == ("bot:", Stage.QUEUED)
    assert not (tmp_path / "new" / "boardbot.db").exists()


async def test_commands_are_proposed_and_a_broken_manifest_is_a_note(operator, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[project.optional-dependencies]\ntest = ['pytest']")
    (tmp_path / "package.json").write_text("{")
    (tmp_path / "go.mod").mkdir()
    ran = await operator("init")
    assert (ran.code, "Note: package.json cannot be read" in ran.out) == (0, True)
    assert written(tmp_path).setup[1:] == (".venv/bin/pip install -e '.[test]'",)
    assert "Proposed for `verify`: .venv/bin/python -m pytest" in ran.out
