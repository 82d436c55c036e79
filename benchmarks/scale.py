"""Time and memory against size. Parts: memory, large, xmi."""

import re
import sys

from common import CASLINE, WORK, fresh, measure, prepare, run_parts, table

TEXTS = [path.read_text() for path in sorted(prepare("speed", WORK / "speed").iterdir())]
WITH_CASSIS = """
import cassis, pathlib, sys
source = pathlib.Path(sys.argv[1])
types = cassis.load_typesystem(source.with_name("TypeSystem.xml"))
cassis.load_cas_from_xmi(source, types, trusted=True).to_xmi(sys.argv[2])
"""


def annotate(text, *options):
    (WORK / "a.txt").write_text(text)
    return measure(CASLINE, "run", WORK / "a.txt", "-o", fresh("out"), *options)


def memory():
    (WORK / "ten").mkdir()
    for copy in "abcdefghij":  # each copy has other long words
        for number, text in enumerate(TEXTS):
            (WORK / f"ten/{copy}{number}.txt").write_text(re.sub(r"\b(?=\w{6})", f"q{copy}", text))
    one, ten = (
        measure(CASLINE, "run", WORK / name, "-o", fresh("out")) for name in ("speed", "ten")
    )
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


def xmi():
    rows, prose = [], "\n\n".join(TEXTS[540:])
    for characters in (150_000, 1_420_000):
        annotate(prose[:characters])
        source = (WORK / "out").rename(fresh("in")) / "a.txt.xmi"
        ours = measure(CASLINE, "convert", source, "-o", fresh("out"))
        theirs = measure(sys.executable, "-c", WITH_CASSIS, source, WORK / "cassis.xmi")
        size = round(source.stat().st_size / 1e6)
        rows.append(
            [
                size,
                ours.seconds,
                theirs.seconds / ours.seconds,
                round(ours.megabytes),
                round(theirs.megabytes),
            ]
        )
    table(["XMI, MB", "Seconds", "× cassis", "Peak MB", "cassis's MB"], *rows)


run_parts(memory, large, xmi)
