"""The manual names the whole public surface, and its links lead somewhere."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from typer.main import get_command

from boardbot.cli.main import app
from boardbot.settings import Settings

ROOT = Path(__file__).parents[2]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
REFERENCE = PAGES[ROOT / "docs/configure/reference.md"]


def commands(name, command):
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", inner)


def test_the_reference_lists_each_subcommand_with_its_options():
    listed = {}
    for usage in re.findall(r"^\| `(boardbot.*?)`", REFERENCE, re.MULTILINE):
        name = re.match(r"[a-z]+( [a-z][a-z-]*)*", usage)[0]
        listed[name] = set(re.findall(r"--[a-z-]+", usage.replace("[no-]", "")))
    assert listed == {
        name: {word for each in command.params for word in each.opts if word.startswith("--")}
        for name, command in commands("boardbot", get_command(app))
    }


def test_the_reference_lists_each_setting():
    names = " ".join(re.findall(r"^\| (`[A-Z_]+`.*?)\|", REFERENCE, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", names)) == {name.upper() for name in Settings.model_fields}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", PAGES[page]):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_each_link_leads_to_its_file_and_heading():
    assert [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links(ROOT / "README.md")} <= {ROOT / "README.md"}


def test_no_table_is_so_malformed_that_it_shows_as_text():
    markdown = MarkdownIt().enable("table")
    assert [
        f"{page.name}:{token.map[0] + 1}"
        for page, text in PAGES.items()
        for token in markdown.parse(text)
        if token.type == "inline" and re.search(r"^\|", token.content, re.MULTILINE)
    ] == []
