"""The `casline` command."""

import gc
import importlib
import os
import signal
import sys

_QUICK_OPTIONS = {"-h", "--help", "--version"}


def main() -> None:
    """Tunes the process for a fast start, and runs the command line."""
    # A BLAS thread pool costs start-up time, and would rule out forking workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # finding them reads every package
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        gc.disable()  # importing makes no garbage, and collecting meanwhile adds a fifth to it
        from .commands import run_command

        if sys.argv[1:] and _QUICK_OPTIONS.isdisjoint(sys.argv):
            importlib.import_module("..pipeline.engine", __package__)  # every command needs it
        gc.freeze()
        gc.set_threshold(100_000)  # more than loading a pipeline makes
        gc.enable()
        run_command()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # spares the interpreter a last collection


if __name__ == "__main__":
    main()
