"""Time and memory against size. Parts: memory, large, xmi."""

import re
import sys
from functools import partial

from common import WORK, fresh, interleaved, measure, ours, prepare, run_parts, table

TEXTS = [path.read_text() for path in sorted(prepare("speed", WORK / "speed").iterdir())]
WITH_CASSIS = """
import cassis, pathlib, sys
source = pathlib.Path(sys.argv[1])
types = cassis.load_typesystem(source / "TypeSystem.xml")
for path in source.glob("*.xmi"):
    cassis.load_cas_from_xmi(path, types, trusted=True).to_xmi(sys.argv[2])
"""


def annotate(text):
    (WORK / "a.txt").write_text(text)
    return ours(WORK / "a.txt")()


def memory():
    (WORK / "ten").mkdir()
    for copy in "abcdefghij":  # each copy has other long words
        for number, text in enumerate(TEXTS):
            (WORK / f"ten/{copy}{number}.txt").write_text(re.sub(r"\b(?=\w{6})", f"q{copy}", text))
    one, ten = (ours(WORK / name)() for name in ("speed", "ten"))
    rows = [
        [n, c.seconds, round(c.megabytes), c.megabytes / one.megabytes]
        for n, c in ((1, one), (10, ten))
    ]
    table(["× the speed corpus", "Seconds", "Peak MB", "× the first"], *rows)


def large():
    prose = "\n\n".join(TEXTS) * 5
    cases = {
        "A 50 MB document": lambda share: prose[: int(50e6 * share)],
        "A 100,000-token sentence": lambda share: "the old man and " * int(25_000 * share),
        "A 1 MB token": lambda share: "x" * int(1e6 * share),
        "1 MB with no space": lambda share: "a.b-1," * int(166_000 * share),
    }
    rows = []
    for name, make in cases.items():
        fifth, whole = annotate(make(0.2)), annotate(make(1))
        rows.append(
            [name, fifth.seconds, whole.seconds, round(fifth.megabytes), round(whole.megabytes)]
        )
    table(["Input", "Seconds for a fifth", "Seconds", "MB for a fifth", "Peak MB"], *rows)


def tagged(name, texts):
    """A folder with an XMI file for each text."""
    (folder := fresh("texts")).mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text)
    ours(folder)()
    return (WORK / "out").rename(WORK / name)


def xmi():
    rows, prose = [], "\n\n".join(TEXTS[540:])
    # cassis is left out of the last, on which it takes over eight minutes.
    for name, texts, has_peer in (
        ("Every eighth text", TEXTS[::8], True),
        ("One file", [prose[:150_000]], True),
        ("One large file", [prose[:1_420_000]], False),
    ):
        source = tagged(name, texts)
        peer = partial(measure, sys.executable, "-c", WITH_CASSIS, source, WORK / "cassis.xmi")
        costs = interleaved(
            {"ours": ours(source, command="convert")} | ({"peer": peer} if has_peer else {})
        )
        size = round(sum(path.stat().st_size for path in source.glob("*.xmi")) / 1e6)
        seconds, megabytes = costs["ours"]
        ratio = costs["peer"].seconds / seconds if has_peer else ""
        rows.append([name, len(texts), size, seconds, ratio, round(megabytes)])
    table(["XMI", "Files", "MB", "Seconds", "× cassis", "Peak MB"], *rows)


annotate("This compiles the kernels, if they are not yet.")
run_parts(memory, large, xmi)
