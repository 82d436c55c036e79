import json
import random

import chardet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline.pipeline.files import decoding
from casline.pipeline.formats.base import Input
from tests.support.running import casline, write

TEXT = "“Café” naïve — it’s £5.\r\nThe next line.\rAnd the end.\n"
CZECH = "Skladatel Antonín Dvořák se narodil v Nelahozevsi a většinu života prožil v Praze."


def read(data, *options):
    write({"a.txt": data})
    return casline("convert", "a.txt", "--to", "text", *options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_kept_as_it_is_with_no_note(here, encoding):
    assert read(TEXT.encode(encoding)) == (0, TEXT, "")


@given(st.text(st.characters(exclude_categories=("Cs", "Cc"), exclude_characters="\ufeff")))
def test_utf_8_is_never_misread(text):
    assert Input(text.encode(), "a.txt").text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CZECH, "iso8859-2"),
        (CZECH, "cp1250"),
        ("Съешь же ещё этих мягких французских булок, да выпей чаю.", "cp1251"),
        ("She didn’t know, and “nobody” told her that it wasn’t so.", "mac-roman"),
        ("Ça a été déjà créé à l’été.", "cp1252"),
        (TEXT, "cp1252"),
    ],
)
def test_a_legacy_encoding_is_read_right_and_named(here, text, encoding):
    done = read(text.encode(encoding))
    assert done.out == text and f"read as {encoding}" in done.err


@pytest.mark.parametrize("encoding", decoding._UNICODE + decoding._LEGACY)
def test_detection_agrees_with_chardets_public_function(encoding):
    text = f"{CZECH} Съешь же ещё этих булок. Καλημέρα σας. 今日は良い天気です。{TEXT}"
    data = text.encode(encoding, "ignore") * 5
    allowed = decoding._ENCODINGS
    expected = chardet.detect(data, include_encodings=allowed, compat_names=False)["encoding"]
    assert decoding.detect_encoding(data) == expected


def test_the_option_outranks_a_guess_and_a_byte_order_mark_outranks_the_option(here):
    assert read("é".encode(), "--encoding", "latin-1") == (0, "Ã©", "")
    assert read("é".encode("utf-8-sig"), "--encoding", "latin-1").out == "é"


def test_a_table_whose_first_accent_comes_late_is_read_right(here):
    rows = "".join(f"{n},{'Plain words. ' * 100},Ann\n" for n in range(300))
    write({"t.csv": f"id,text,by\n{rows}x,Hi,José María Peña\n".encode("cp1252")})
    last = json.loads(casline("convert", "t.csv", "--to", "jsonl").out.splitlines()[-1])
    assert last["metadata"]["by"] == "José María Peña"


def test_a_binary_file_is_named_and_the_others_finish(here):
    write({"in/a.txt": random.Random(0).randbytes(900), "in/c.txt": "Fine."})
    done = casline("run", "in", "-o", "out")
    assert done.status == 1 and "in/a.txt: binary" in done.err
    assert (here / "out/c.txt.xmi").exists()


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_stray_byte_is_replaced_and_named_under_the_named_encoding(here, name):
    write({name: "text\nDie Fähre".encode() + b"\x92" + " fährt.\n".encode()})
    done = casline("convert", name, "--to", "text", "--encoding", "utf-8")
    assert done.status == 0 and "Die Fähre\ufffd fährt." in done.out
    assert "0x92 in line 2" in done.err


def test_a_file_in_another_encoding_than_the_named_one_is_refused(here):
    done = read(CZECH.encode("cp1250"), "--encoding", "utf-8")
    assert done.status == 1 and "0xED in line 1" in done.err
