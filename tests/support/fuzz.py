"""Mutated files for every reader. `python -m tests.support.fuzz SECONDS [FILE...]` runs for long."""

import random
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path

from casline.pipeline import CaslineError, Document, Pipeline, formats
from casline.pipeline.formats.base import Input, ReadOptions
from casline.pipeline.inputs.reading import read_documents
from tests.support.running import EXAMPLES, TINY
from tests.support.xmi import make, span

_PIECE = re.compile(rb'"[^"]{0,60}"|\w+|\s+|.', re.S)
_ODD = [
    b"0",
    b"-1",
    b"1",
    b"2",
    b'""',
    b'"0"',
    b'"x"',
    b'"1 2"',
    b'"99999999999999999999"',
    b"null",
    b"[]",
    b"{}",
]
_ODD += [
    b"\t",
    b"\n",
    b"_",
    b"<a/>",
    b"&#1;",
    b"\xff",
    "²".encode(),
    b'"\\ud800"',
    b"1-2",
    b"1.1",
    b"/",
    b"true",
]


def seeds(pipeline):
    body = span("seg:Token", 2, 0, 2, 'pos="3"') + span("pos:POS", 3, 0, 2, 'PosValue="UH"')
    body += '<x:S xmi:id="4" to="2"><tags>a</tags><on href="#3"/></x:S><cas:ByteArray xmi:id="5" elements="0F"/>'
    xmi = make("Hi 😊 Bo.", body, "2 3 4", "1.1")
    document = pipeline(formats.read(Input(xmi, "a.xmi")))
    found = {
        f"a{f.suffixes[0]}": formats.write([document], f)[0].data
        for f in formats.installed_formats().values()
        if f.read and f.write
    }
    xcas = b'<CAS><uima.cas.Sofa _id="1" sofaNum="1" sofaID="_InitialView" sofaString="a b"/><x.S _indexed="1" _id="2" _ref_sofa="1" begin="0" end="1" _ref_n="3"/><uima.cas.IntegerArray _id="3" size="1"><i>4</i></uima.cas.IntegerArray></CAS>'
    parsed = b"# newpar\n# sent_id = a\n1-2 du _ _ _ _ _ _ _ SpaceAfter=No\n1 de de ADP _ A=B 2 case 2:case _\n"
    parsed += b"2 le _ _ _ _ 0 root 0:root|2.1:x _\n2.1 x _ _ _ _ _ _ 1:y _\n"
    found["e.conllu"] = re.sub(rb"(?m)^\d.*", lambda line: line[0].replace(b" ", b"\t"), parsed)
    found["f.jsonl"] = formats.write([document], formats.installed_formats()["jsonl"])[0].data
    found["g.csv"] = b'id,text\n1,"a, b"\n'
    found["h.xml"] = (EXAMPLES / "library/crossing.xml").read_bytes()
    found["i.sgml"] = b'<!DOCTYPE x [<!ENTITY e "b">]><DOC><DOCNO>1</DOCNO><P>a &e; <I>c</P></DOC>'
    found["a.ann"] = (
        b"T1\tP 0 2\tHi\nT2\tQ 0 1;5 7\tH Bo\nR1\tr Arg1:T1 Arg2:T2\nE1\te:T1 a:T2\nA1\tn E1\n"
    )
    return found | {"b.xmi": xmi, "c.xcas": xcas, "d.conllu": TINY.read_bytes()[:900]}


def mutated(data, chance):
    pieces = _PIECE.findall(data) or [b""]
    for _ in range(chance.choice([1, 1, 2, 5])):
        values = [n for n, piece in enumerate(pieces) if piece[:1] == b'"']
        at = chance.choice(values if values and chance.random() < 0.8 else range(len(pieces)))
        alike = [p for p in chance.choices(pieces, k=20) if p[:1] == pieces[at][:1]] or [b""]
        similar = [odd for odd in _ODD if odd[:1] == pieces[at][:1]] or _ODD
        pieces[at] = chance.choice(
            chance.choice([alike, alike, similar, similar, _ODD, pieces, [b""]])
        )
    return b"".join(pieces)


def _read(name, data, options):
    if not name.endswith((".jsonl", ".csv")):
        text = Path(name).with_suffix(".txt")
        companion = text.read_bytes() if text.exists() else "Hi 😊 Bo.".encode()
        return formats.read(Input(data, name, options, companion=companion))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(data)
        return [*read_documents([f"{folder}/{name}"], ReadOptions()), Document("")][0]


def attempt(pipeline, name, data, chance):
    """Whether it was accepted. Anything but our own error is raised."""
    try:
        document = _read(name, data, ReadOptions(tagged=chance.random() < 0.2))
        try:
            pipeline(document)
        except CaslineError as error:
            if error.__cause__ and not isinstance(error.__cause__, CaslineError):
                raise error.__cause__ from None
        writable = [each for each in formats.installed_formats().values() if each.write]
        assert formats.write([document], chance.choice(writable))[0].data is not None
        written = formats.write([document], formats.installed_formats()["xmi"])[0].data
    except CaslineError:
        return False
    formats.read(Input(written, "again.xmi"))
    return True


if __name__ == "__main__":
    english, chance, faults = Pipeline.load("english"), random.Random(), {}
    files = [*seeds(english).items(), *((name, Path(name).read_bytes()) for name in sys.argv[2:])]
    deadline, tried, accepted = time.monotonic() + float(sys.argv[1]), 0, 0
    while time.monotonic() < deadline:
        name, data = chance.choice(files)
        data, tried = mutated(data, chance), tried + 1
        try:
            accepted += attempt(english, name, data, chance)
        except Exception as error:
            frame = [
                f
                for f in traceback.extract_tb(error.__traceback__)
                if "site-packages" not in f.filename
            ][-1]
            faults.setdefault(
                f"{type(error).__name__} at {frame.filename}:{frame.lineno}",
                f"{name}: {error}"[:200],
            )
    print(f"{tried} files, {accepted} accepted, {len(faults)} faults", *faults.items(), sep="\n")
    sys.exit(bool(faults))
