"""The text of an Actions job's log."""

from datetime import datetime

_LAST_ERRORS = {
    "failure": "Process completed with exit code 1.",
    "cancelled": "The operation was canceled.",
    "timed_out": "The job has exceeded the maximum execution time.",
}


def compose(job: str, output: str, conclusion: str | None, cleanup_lines: int) -> str:
    """Put a step's output between the lines that the runner writes before and after it."""
    lines = [
        "##[group]Run actions/checkout@v4",
        "Syncing repository",
        "##[endgroup]",
        f"##[group]Run {job}",
        f"\x1b[36;1m{job}\x1b[0m",
        "shell: /usr/bin/bash -e {0}",
        "##[endgroup]",
        *output.splitlines(),
    ]
    if conclusion in _LAST_ERRORS and "##[error]" not in output:
        lines.append(f"##[error]{_LAST_ERRORS[conclusion]}")
    if cleanup_lines:
        lines += [
            "Post job cleanup.",
            "[command]/usr/bin/git version",
            "Print service container logs: postgres",
            *(f" [{n}] LOG:  checkpoint complete: wrote {n} buffers" for n in range(cleanup_lines)),
            "Stop and remove container: postgres",
            "Cleaning up orphan processes",
        ]
    return "\n".join(lines)


def download(log: str, at: datetime) -> str:
    """Give a log as GitHub serves it: a byte-order mark, and a timestamp on every line."""
    lines = (f"{at:%Y-%m-%dT%H:%M:%S}.0000000Z {line}\n" for line in log.splitlines())
    return "\ufeff" + "".join(lines)
