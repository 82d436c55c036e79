"""Messages, tables and progress. Results go to standard output, and all else to standard error."""

import json
import logging
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..pipeline.formats.page.templates import figure
from ..pipeline.formats.terminal import aligned

_LOG_SECONDS = 5
_QUIET_SECONDS = 1


def say(message: str) -> None:
    print(re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", message), file=sys.stderr, flush=True)


class StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"casline: {record.getMessage()}")


def print_table(rows: Sequence[Sequence[Any]]) -> None:
    cells = [
        [figure(c) if c is None or isinstance(c, float) else str(c) for c in row] for row in rows
    ]
    print(*aligned(cells), "", sep="\n")


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


@contextmanager
def progress(title: str) -> Iterator[Callable[[float | None, str], None]]:
    """Takes the share done, if known, and a remark: a bar on a terminal, plain lines in a log."""
    started = last = time.monotonic()
    bar: Any = None

    def show(share: float | None, remark: str = "") -> None:
        nonlocal bar, last
        now = time.monotonic()
        left = f", {_duration((now - started) * (1 - share) / share)} left" if share else ""
        remark = f"{remark}{left}".lstrip(", ")
        if sys.stderr.isatty() and now - started > _QUIET_SECONDS:
            bar = bar or _bar(title)
            bar.update(bar.task_ids[0], completed=share or 0, remark=remark)
        elif now - last > _LOG_SECONDS:
            last = now
            say(f"casline: {title}: {f'{share:.0%}, ' if share else ''}{remark}")

    try:
        yield show
    finally:
        if bar:
            bar.stop()


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _bar(title: str) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    columns = (title, BarColumn(), TaskProgressColumn(), "{task.fields[remark]}")
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(title, total=1, remark="")
    bar.start()
    return bar
