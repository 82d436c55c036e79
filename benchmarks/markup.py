"""TEI to XMI, beside the same words as plain text. Parts: corpus, sizes."""

import re
from xml.sax.saxutils import escape

from common import WORK, interleaved, ours, prepare, run_parts, table

TEXTS = [path.read_text() for path in sorted(prepare("speed", WORK / "speed").iterdir())]


def as_tei(text):
    """With a name's worth of markup in every other line or so."""
    marked = re.sub(r"(?<= )[A-Z][a-z]{6,}", r'<hi rend="i">\g<0></hi>', escape(text))
    body = "".join(f"<p>{paragraph}</p>\n" for paragraph in marked.split("\n\n"))
    header = "<teiHeader><fileDesc><titleStmt><title>A</title></titleStmt></fileDesc></teiHeader>"
    return (
        f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{header}<text><body>{body}</body></text></TEI>'
    )


def corpus():
    (WORK / "tei").mkdir()
    for number, text in enumerate(TEXTS):
        (WORK / f"tei/{number}.xml").write_text(as_tei(text))
    costs = interleaved({name: ours(WORK / name) for name in ("speed", "tei")})
    plain, tei = (cost.seconds for cost in costs.values())
    table(["Plain text, s", "TEI, s", "× plain text's words/s"], [plain, tei, plain / tei])


def sizes():
    rows, prose = [], "\n\n".join(TEXTS) * 5
    for megabytes in (1, 10, 50):
        (WORK / "a.xml").write_text(as_tei(prose[: megabytes * 930_000]))
        cost = ours(WORK / "a.xml")()
        rows.append(
            [round((WORK / "a.xml").stat().st_size / 1e6), cost.seconds, round(cost.megabytes)]
        )
    table(["One file, MB", "Seconds", "Peak MB"], *rows)


run_parts(corpus, sizes)
