"""Running the command, in this process or as a user would."""

import contextlib
import io
import itertools
import logging
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from casline.app.commands import run_command
from casline.pipeline.runs import run
from casline.pipeline.runs.task import run_task

ROOT = Path(__file__).parent.parent.parent
EXAMPLES = ROOT / "examples"
TINY = EXAMPLES / "corpus/tiny.conllu"
COMMAND = [sys.executable, "-P", "-m", "casline.app.main"]


class Done(NamedTuple):
    status: int
    out: str
    err: str


def _run_here(job, tasks, _):
    return (run_task(job, task) for task in tasks)


def _asks_for_workers(arguments):
    pairs = itertools.pairwise(map(str, arguments))
    return any(name == "--timeout" or (name == "--workers" and n != "1") for name, n in pairs)


def casline(*arguments, stdin=b""):
    """Runs the command in this process, and its tasks too unless it names workers or a timeout.

    Once PyTorch is imported, a worker cannot be forked, and to spawn one takes over a second.
    """
    run_tasks = run.run_in_workers if _asks_for_workers(arguments) else _run_here
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    logger, status = logging.getLogger("casline"), 0
    with (
        mock.patch.multiple(sys, argv=["casline", *map(str, arguments)], stdout=out, stderr=err),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        mock.patch.multiple(logger, handlers=[], propagate=True),
        mock.patch.object(run, "run_in_workers", run_tasks),
    ):
        try:
            run_command()
        except SystemExit as stop:
            status = stop.code or 0
    return Done(status, out.buffer.getvalue().decode(), err.getvalue())


def start(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options
    )


def spawned(*arguments, **options):
    process = start(*arguments, stdout=subprocess.PIPE, **options)
    out, err = process.communicate(timeout=120)
    return Done(process.returncode, out, err)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def outputs(folder):
    """Each file's bytes, without the run's own state."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_bytes() for p in files if ".casline" not in p.parts}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def background(command, port=None, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    process = subprocess.Popen(list(map(str, command)), **options)
    try:
        wait_for(lambda: port is None or is_listening(port) or process.poll() is not None)
        yield process
    finally:
        process.kill()
        process.wait()
