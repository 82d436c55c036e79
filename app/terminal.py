"""Messages, tables and progress. Results go to standard output, and all else to standard error."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_LOG_SECONDS = 5
_QUIET_SECONDS = 1
_WIDEST_COLUMN = 60


def say(message: str) -> None:
    """Prints a message to standard error, with control characters replaced by spaces."""
    print(re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", message), file=sys.stderr, flush=True)


class StderrHandler(logging.Handler):
    """A logging handler that prints `casline: message` to standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        say(f"casline: {record.getMessage()}")


def print_table(rows: Sequence[Sequence[Any]]) -> None:
    """Prints rows in aligned columns, followed by an empty line."""
    from ..pipeline.formats.page.templates import figure
    from ..pipeline.formats.terminal import aligned

    cells = [
        [figure(cell) if cell is None or isinstance(cell, float) else str(cell) for cell in row]
        for row in rows
    ]
    print(*aligned(cells, _WIDEST_COLUMN), "", sep="\n")


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


@contextmanager
def progress(title: str) -> Iterator[Callable[[float | None, str], None]]:
    """Yields a function that reports progress, given the fraction done (or None) and a remark.

    It draws a bar on a terminal, and otherwise prints a line every few seconds.
    """
    started = last_logged = time.monotonic()
    bar: Any = None

    def show(share: float | None, remark: str = "") -> None:
        nonlocal bar, last_logged
        now = time.monotonic()
        time_left = (
            f", {_format_duration((now - started) * (1 - share) / share)} left" if share else ""
        )
        remark = f"{remark}{time_left}".lstrip(", ")
        if sys.stderr.isatty() and now - started > _QUIET_SECONDS:
            bar = bar or _start_bar(title)
            bar.update(bar.task_ids[0], completed=share or 0, remark=remark)
        elif now - last_logged > _LOG_SECONDS:
            last_logged = now
            say(f"casline: {title}: {f'{share:.0%}, ' if share else ''}{remark}")

    try:
        yield show
    finally:
        if bar:
            bar.stop()


def _format_duration(seconds: float) -> str:
    """Formats seconds as H:MM:SS."""
    minutes, seconds = divmod(round(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _start_bar(title: str) -> Any:
    """Starts and returns a progress bar on standard error."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    columns = (title, BarColumn(), TaskProgressColumn(), "{task.fields[remark]}")
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(title, total=1, remark="")
    bar.start()
    return bar
