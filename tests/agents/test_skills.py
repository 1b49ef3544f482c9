from boardbot.agents.git.command import Git
from boardbot.agents.skills import _paths
from tests.stories.people import git

FILES = ("skills/audit/SKILL.md", "prompts/tidy.md", ".gemini/commands/docs/Spell.toml")
LINKS = {
    ".claude/skills": "../skills/",
    ".claude/commands/clean.md": "../../prompts/tidy.md",
    ".claude/commands/dangling.md": "gone.md",
    ".claude/commands/outside.md": "../../../outside.md",
    ".opencode/commands": "/nowhere",
}


async def test_links_are_followed_within_the_repository(tmp_path):
    for name in (*FILES, *LINKS):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        (tmp_path / name).write_text("Do it.")
    for name, target in LINKS.items():
        (tmp_path / name).symlink_to(target)
    for command in ("init -q", "add -A", "commit -qm Skills"):
        git(*command.split(), cwd=tmp_path)
    found = await _paths(Git(tmp_path / ".git"), "HEAD")
    assert found == dict(zip(("audit", "clean", "docs:spell"), FILES, strict=True))
