import pytest

from boardbot.agents import instruction_files
from boardbot.agents.git.command import Git
from tests.stories.people import git

BOTH = {"AGENTS.md": "a", "CLAUDE.md": "c"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "loaded", "given"),
    [
        (BOTH, [], BOTH),
        (BOTH, ["AGENTS.md"], {}),
        ({"CLAUDE.md": "\ufeffc\r\n"}, ["AGENTS.md"], {"CLAUDE.md": "c"}),
        ({"AGENTS.md": "a", "CLAUDE.md": "@AGENTS.md\n"}, [], {"AGENTS.md": "a"}),
        (
            {"AGENTS.md": "->d/x.md", "CLAUDE.md": "->AGENTS.md", "d/x.md": "x"},
            [],
            {"AGENTS.md": "x"},
        ),
        ({"AGENTS.md": "->../outside", "CLAUDE.md": "->CLAUDE.md"}, [], {}),
        ({"AGENTS.md/x": "a folder", ".claude/CLAUDE.md": "c"}, [], {".claude/CLAUDE.md": "c"}),
    ],
)
async def test_an_agent_is_given_what_it_does_not_load(tmp_path, files, loaded, given):
    (tmp_path / "outside").write_text("secret")
    folder = tmp_path / "repository"
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(text[2:]) if text.startswith("->") else path.write_text(text)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(*command, cwd=folder)
    assert await instruction_files.read(Git(folder / ".git"), "HEAD", loaded) == given
