"""The `casline` command."""

import atexit
import contextlib
import gc
import importlib
import os
import signal
import sys

_QUICK_OPTIONS = {"-h", "--help", "--version"}
_ANNOTATING_COMMANDS = (["run"], ["convert"])


def main() -> None:
    """Tunes the process for a fast start, and runs the command line."""
    # A BLAS thread pool costs start-up time, and would rule out forking workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # finding them reads every package
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    statuses: list[int] = []
    atexit.register(_exit_without_teardown, statuses)  # the first to be registered runs last
    try:
        gc.disable()  # importing makes no garbage, and collecting meanwhile adds a fifth to it
        from .commands import run_command

        if sys.argv[1:] and _QUICK_OPTIONS.isdisjoint(sys.argv):
            importlib.import_module("..pipeline.engine", __package__)  # every command needs it
        gc.freeze()
        gc.set_threshold(100_000)  # more than loading a pipeline makes
        gc.enable()
        run_command()
    except SystemExit as exit:
        # Other commands run plug-ins in this process, whose open files only the teardown flushes.
        if sys.argv[1:2] in _ANNOTATING_COMMANDS and isinstance(exit.code, int):
            statuses.append(exit.code)
        raise
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # spares the interpreter a last collection


def _exit_without_teardown(statuses: list[int]) -> None:
    """Ends the process with the status, if there is one, instead of freeing object after object."""
    with contextlib.suppress(OSError, ValueError, AttributeError):  # a closed or missing stream
        for status in statuses:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)


if __name__ == "__main__":
    main()
