"""The `boardbot` command. Each subcommand imports what it needs, so that `--help` is quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from boardbot.errors import OperatorError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
demo_app = typer.Typer()
app.add_typer(demo_app, name="demo")
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"boardbot {version('boardbot')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Issues are tickets, coding agents work them, people sign off."""


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8000,
) -> None:
    """Run the service."""
    from boardbot.cli.serve import serve

    serve(host, port)


@app.command()
def worker() -> None:
    """Run agents only, on a further machine."""
    from boardbot.cli.worker import work

    work()


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="A checkout.")
    ] = Path(),
    layout: Annotated[str, typer.Option(help="seven or five columns.")] = "seven",
    auto_start: Annotated[
        bool | None, typer.Option(help="Whether new issues start an agent by themselves.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="developer, maintainer or explorer.")] = None,
    label_prefix: Annotated[str | None, typer.Option(help="Put before boardbot's labels.")] = None,
) -> None:
    """Write a repository's boardbot.yml and issue forms. Files that exist are kept."""
    from boardbot.cli.init import init

    init(folder, layout, auto_start, profile, label_prefix)


@app.command()
def doctor(
    live: Annotated[
        str | None,
        typer.Option(metavar="OWNER/REPO", help="Also take a throwaway ticket to its merge there."),
    ] = None,
    build: Annotated[
        str | None,
        typer.Option(metavar="OWNER/REPO", help="Instead, run its setup, services and verify."),
    ] = None,
) -> None:
    """Check the whole set-up, and name the fix for each fault."""
    from boardbot.cli.doctor import doctor

    raise typer.Exit(0 if doctor(live, build) else 1)


@app.command()
def tickets(
    repository: Annotated[str | None, typer.Argument(metavar="[OWNER/REPO]")] = None,
    ended: Annotated[bool, typer.Option("--all", help="Ended tickets too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="As the API gives them.")] = False,
) -> None:
    """List tickets."""
    from boardbot.cli.tickets import list_tickets

    list_tickets(repository, ended, as_json)


@app.command()
def stats(
    repository: Annotated[str | None, typer.Argument(metavar="[OWNER/REPO]")] = None,
    since: Annotated[
        str | None, typer.Option(help="A date, a time, or 12h, 7d or 4w. Default: all time.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="repo, agent, model, type or week.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="As the API gives them.")] = False,
) -> None:
    """Show how tickets ended, what they cost, how long they took and what blocked them."""
    from boardbot.cli.stats import show_stats

    show_stats(repository, since, by, as_json)


@app.command()
def pause(repository: Annotated[str | None, typer.Argument(metavar="[OWNER/REPO]")] = None) -> None:
    """Start no new run, in one repository or in any. Runs under way finish."""
    from boardbot.cli.pause import pause

    pause(repository)


@app.command()
def resume(
    repository: Annotated[str | None, typer.Argument(metavar="[OWNER/REPO]")] = None,
) -> None:
    """End every pause, or one repository's own."""
    from boardbot.cli.pause import resume

    resume(repository)


@app.command()
def parked(
    retry: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Try this one again.")
    ] = None,
    retry_all: Annotated[bool, typer.Option("--retry-all", help="Try them all again.")] = False,
) -> None:
    """List the events and jobs that could not be applied, or try them again."""
    from boardbot.cli.tickets import list_parked

    list_parked(retry or [], retry_all)


@app.command()
def notify_secret() -> None:
    """Print the secret that notifications are signed with."""
    from boardbot.cli.notify_secret import print_secret

    print_secret()


@app.command("import")
def import_(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the issues.")] = False,
) -> None:
    """Make a repository's open issues tickets, in Backlog."""
    from boardbot.cli.import_issues import import_issues

    import_issues(repository, dry_run)


@app.command()
def logs(
    ticket: Annotated[str, typer.Argument(metavar="[OWNER/REPO#]NUMBER")],
    follow: Annotated[bool, typer.Option(help="Keep on while the ticket is In Progress.")] = True,
) -> None:
    """Show what a ticket's agent said and did, and follow its run."""
    from boardbot.cli.logs import show_logs

    show_logs(ticket, follow)


@demo_app.callback(invoke_without_command=True)
def demo(
    context: typer.Context,
    repo: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Work on a copy of this repository."),
    ] = None,
    agent: Annotated[str | None, typer.Option(help="Use this real agent, not the script.")] = None,
    team: Annotated[
        bool, typer.Option("--team", help="Instead, watch a scripted team land four tickets.")
    ] = False,
) -> None:
    """Take one ticket from issue to merge, on a stand-in for GitHub."""
    from boardbot.bootstrap import require_git

    others = {"--repo": repo, "--agent": agent, "`github`": context.invoked_subcommand}
    if team and (given := [name for name, value in others.items() if value is not None]):
        raise OperatorError(
            f"--team plays a fixed script, and cannot be combined with {' or '.join(given)}."
        )
    require_git()
    if context.invoked_subcommand is None:
        from boardbot.demo.main import demo, team_demo

        raise typer.Exit(0 if (team_demo() if team else demo(repo, agent)) else 1)


@demo_app.command()
def github(
    port: Port = 0,
    webhook_url: Annotated[str | None, typer.Option(help="Where to send webhooks.")] = None,
) -> None:
    """Run the stand-in for GitHub alone."""
    from boardbot.demo.main import stand_in
    from boardbot.settings import web_url

    try:
        webhook_url = webhook_url and web_url(webhook_url)
    except ValueError as error:
        raise OperatorError(f"--webhook-url {error}.") from None
    stand_in(port, webhook_url)


def main() -> None:
    try:
        app()
    except OperatorError as error:
        print(f"boardbot: {error}", file=sys.stderr)
        sys.exit(2)
