"""The `boardbot` command. Each subcommand imports what it needs, so that `--help` is quick."""

import sys
from typing import Annotated

import typer

app = typer.Typer(
    help="Issues are tickets, coding agents work them, people sign off.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


@app.callback()
def _root() -> None:
    pass


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8000,
) -> None:
    """Run the service."""
    from boardbot.commands.serve import serve

    serve(host, port)


def main() -> None:
    from boardbot.errors import OperatorError

    try:
        app()
    except OperatorError as error:
        print(f"boardbot: {error}", file=sys.stderr)
        sys.exit(2)
