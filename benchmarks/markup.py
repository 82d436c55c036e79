"""TEI and Word in and Parquet out, beside plain text to XMI. Parts: corpus, sizes.

`SLICE=10` takes a tenth of the corpus.
"""

import os
import re
import zipfile
from xml.sax.saxutils import escape

from common import WORK, interleaved, ours, prepare, run_parts, table

TEXTS = [path.read_text() for path in sorted(prepare("speed", WORK / "speed").iterdir())]
SLICE = int(os.environ.get("SLICE", 1))


def as_tei(text):
    """With a name's worth of markup in every other line or so."""
    marked = re.sub(r"(?<= )[A-Z][a-z]{6,}", r'<hi rend="i">\g<0></hi>', escape(text))
    body = "".join(f"<p>{paragraph}</p>\n" for paragraph in marked.split("\n\n"))
    header = "<teiHeader><fileDesc><titleStmt><title>A</title></titleStmt></fileDesc></teiHeader>"
    return (
        f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{header}<text><body>{body}</body></text></TEI>'
    )


def as_word_paragraph(paragraph):
    """Returns Word's XML for a paragraph, in runs of a line's length, every fourth in italics."""
    lines = re.findall(r".{1,70}\S*\s?", " ".join(paragraph.split()))
    runs = (
        f'<w:r><w:rPr>{"<w:i/>" * (number % 4 == 3)}<w:lang w:val="en-US"/></w:rPr>'
        f'<w:t xml:space="preserve">{escape(line)}</w:t></w:r>'
        for number, line in enumerate(lines)
    )
    return f'<w:p><w:pPr><w:pStyle w:val="Normal"/></w:pPr>{"".join(runs)}</w:p>'


def write_word(path, text):
    """Writes a Word file with a body only. The styles and headers of real ones add to the time."""
    body = "".join(map(as_word_paragraph, text.split("\n\n")))
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        package.writestr("word/document.xml", document)


def corpus():
    for name in ("text", "tei", "word"):
        (WORK / name).mkdir()
    for number, text in enumerate(TEXTS[::SLICE]):
        (WORK / f"text/{number}.txt").write_text(text)
        (WORK / f"tei/{number}.xml").write_text(as_tei(text))
        write_word(WORK / f"word/{number}.docx", text)
    ours(WORK / "tei/0.xml")()  # fills the caches
    runs = {
        "Text to XMI": ours(WORK / "text"),
        "TEI to XMI": ours(WORK / "tei"),
        "Word to XMI": ours(WORK / "word"),
        "Text to Parquet": ours(WORK / "text", "--to", "parquet"),
    }
    costs = interleaved(runs)
    plain = costs["Text to XMI"].seconds
    rows = [[name, cost.seconds, plain / cost.seconds] for name, cost in costs.items()]
    table(["Job", "Seconds", "× the speed of text to XMI"], *rows)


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
