"""Time and memory against size. Parts: memory, large."""

import re

from common import WORK, ours, prepare, run_parts, table

TEXTS = [path.read_text() for path in sorted(prepare("speed", WORK / "speed").iterdir())]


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


annotate("This compiles the kernels, if they are not yet.")
run_parts(memory, large)
