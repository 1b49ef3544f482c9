"""The statistics for a terminal."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from boardbot.stats import wording
from boardbot.stats.figures import Report

_WIDE = 120  # columns, from which each group's time is shown by phase


def render(report: Report, width: int = 80) -> RenderableType:
    """What `boardbot stats` prints. Pass it to `Console.print`."""
    parts: list[RenderableType] = [_text(wording.title(report), "bold")]
    if report.ended:
        parts += ["", _headlines(report)]
    else:
        parts.append(_text(wording.nothing_ended(report)))
    if remarks := wording.remarks(report):
        parts += ["", *map(_text, remarks)]
    if report.groups:
        parts += ["", _groups(report, is_wide=width >= _WIDE)]
    if report.blocked:
        parts += ["", _text("Why tickets were blocked", "bold"), _blocked(report)]
    return Group(*parts)


def _headlines(report: Report) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, justify="right", style="bold")
    table.add_column()
    for line in wording.headlines(report):
        table.add_row(_text(line.label), _text(line.value), _text(line.detail))
    return table


def _groups(report: Report, *, is_wide: bool) -> Table:
    table = Table(box=None, pad_edge=False, collapse_padding=not is_wide)
    table.add_column(wording.GROUPS[report.by or ""], overflow="fold", min_width=10)
    for heading in (*wording.COLUMNS, *(wording.PHASES.values() if is_wide else ())):
        table.add_column(heading, justify="right", no_wrap=True)
    for group in report.groups:
        times = wording.phase_cells(group) if is_wide else []
        table.add_row(*map(_text, [group.name, *wording.cells(group), *times]))
    return table


def _blocked(report: Report) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column()
    for each in report.blocked:
        table.add_row(wording.how_often(each), _text(wording.why(each)))
        table.add_row("", _text(f"Fix: {each.fix}", "dim"))
    return table


def _text(words: str, style: str = "") -> Text:
    """Names come from users, so neither markup nor control characters may act."""
    return Text("".join(filter(str.isprintable, words)), style)
