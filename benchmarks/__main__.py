"""Measures boardbot against its bars. The exit status is 1 if any is missed."""

import argparse
import asyncio
import shutil
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

import structlog

from benchmarks import (
    acks,
    calls,
    comments,
    crowd,
    dispatch,
    faults,
    first_write,
    history,
    idle,
    polls,
    scale,
    sealed,
    sockets,
    stats,
    stop,
    storm,
    train,
    warm_start,
)
from benchmarks.figure import Figure

MEASURES = {
    "calls": calls.measure,
    "acks": acks.measure,
    "first-write": first_write.measure,
    "dispatch": dispatch.measure,
    "sealed-start": sealed.measure_start,
    "model-call": sealed.measure_call,
    "warm-pip": partial(warm_start.measure, "click", "pip"),
    "warm-npm": partial(warm_start.measure, "minimist", "npm"),
    "stop": stop.measure,
    "stop-elsewhere": stop.measure_elsewhere,
    "storm": storm.measure,
    "comments": comments.measure,
    "sockets": sockets.measure,
    "polls": polls.measure,
    "scale": scale.measure,
    "stats": stats.measure,
    "history": history.measure,
    "idle": idle.measure,
    "crowd": crowd.measure,
    "faults": faults.measure,
    "one-file": train.measure_one_file,
    "up-to-date": train.measure_up_to_date,
}


def take(name):
    folder, began = Path(tempfile.mkdtemp(prefix=f"boardbot-{name}-")), time.monotonic()
    try:
        measured = asyncio.run(MEASURES[name](folder))
    except Exception as error:
        traceback.print_exc()
        measured = Figure(name, f"not measured: {type(error).__name__}", "", met=False)
    figures = [measured] if isinstance(measured, Figure) else measured
    if met := all(figure.met for figure in figures):
        shutil.rmtree(folder, ignore_errors=True)
    kept = "" if met else f"; its logs and data are in {folder}"
    found = "; ".join(figure.found for figure in figures)
    print(f"{name}: {found} (took {time.monotonic() - began:.0f} s{kept})", file=sys.stderr)
    return figures


def main():
    # Some measures run the service in this process, where its log would bury the figures.
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=MEASURES, metavar="NAME", help=", ".join(MEASURES)
    )
    figures = [each for name in parser.parse_args().only or MEASURES for each in take(name)]
    print("|Measure|Figure|Bar|Result|", "|-|-|-|-|", *figures, sep="\n")
    return not all(figure.met for figure in figures)


sys.exit(main())
