"""What the benchmarks share. docs/performance.md says how to run them."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from udtools import udeval

DATA = Path(os.environ.get("CASLINE_TEST_DATA") or sys.exit("Set CASLINE_TEST_DATA.")).resolve()
CORPORA = DATA / "corpora"
sys.path.append(str(Path(__file__).parent.parent / "tools"))
ROUNDS = int(os.environ.get("ROUNDS", 3))
CASLINE = Path(sys.executable).with_name("casline")
JAVA = ["bash", DATA / "tools/uima/run"]
_FOLDER = tempfile.TemporaryDirectory(prefix="casline-benchmark-")
WORK = Path(_FOLDER.name)
# An installed package has its bytecode, whatever this shell says.
_ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident size of its largest process."""


def ewt(split):
    return CORPORA / f"ud-english-ewt/en_ewt-ud-{split}.conllu"


def prepare(*arguments):
    command = [sys.executable, DATA / "tools/prepare.py", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return arguments[-1]


def fresh(name):
    shutil.rmtree(WORK / name, ignore_errors=True)
    return WORK / name


def measure(*command, one_core=True, **environment):
    """A whole process, from start to exit."""
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if one_core else []
    timed = ["/usr/bin/time", "-f", "%M", "-o", WORK / "peak", *pinned, *command]
    started = time.perf_counter()
    done = subprocess.run(
        list(map(str, timed)), capture_output=True, env=_ENVIRONMENT | environment
    )
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr.decode())
    return Cost(seconds, int((WORK / "peak").read_text()) / 1024)


def ours(source, *options, command="run", **how):
    return lambda: measure(CASLINE, command, source, "-o", fresh("out"), *options, **how)


def interleaved(runs, rounds=ROUNDS):
    """Each run's median cost. They take turns, since a machine's speed drifts."""
    costs = [{name: run() for name, run in runs.items()} for _ in range(rounds)]
    return {n: Cost(*map(statistics.median, zip(*(c[n] for c in costs)))) for n in runs}


def official_scores(gold, *options):
    """F1 by the UD scorer for `casline run` on a treebank's raw text."""
    marked, content = WORK / "gold.conllu", gold.read_text()
    marked.write_text(content if "# newdoc" in content else f"# newdoc\n{content}")
    command = [CASLINE, "run", prepare("raw", marked, fresh("raw")), "--to", "conllu", *options]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = [line.split("\t") for line in text.split("\n")]
    for row in rows:
        if row[0].isdigit() and row[6] == "_":  # the scorer insists on trees
            row[6:8] = str(int(row[0] != "1")), "dep"
    (WORK / "system.conllu").write_text("\n".join(map("\t".join, rows)))
    files = (udeval.load_conllu_file(str(path), {}) for path in (gold, WORK / "system.conllu"))
    return {name: 100 * score.f1 for name, score in udeval.evaluate(*files).items()}


def best_of(count, function):
    """The least time of several calls."""
    times = []
    for _ in range(count):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def table(*rows):
    header, *body = [[f"{c:.2f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    for row in (header, ["---"] * len(header), *body):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def run_parts(*parts):
    """Those named on the command line, or all."""
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
