"""Building, updating and repairing an index, and joining a metadata table."""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import casline as package
from casline import CaslineError
from casline.annotators.corpus import column_files
from tests.support.running import casline, write
from tests.support.treebanks import as_conllu, random_documents

DOCUMENTS = {f"in/{name}": as_conllu(rows) for name, rows in random_documents().items()}
BUILD = ("index", "in", "-o", "index")
WORD = "1\tgull\tgull\tNOUN\t_\t_\t0\troot\t_\t_\n"


def words(source):
    done = casline("search", "[]", source, "--to", "csv", "--context", 5)
    return done._replace(err=re.sub(r"casline: compiling.*\n", "", done.err))


def stored_files():
    return {
        path.name: path.stat().st_mtime_ns for path in Path("index").glob("*.*") if path.is_file()
    }


@pytest.fixture
def built(here):
    write(DOCUMENTS)
    assert casline(*BUILD).status == 0


def test_raw_text_is_annotated_on_the_way_and_an_index_is_no_input(here):
    write({"a.txt": "Two ferries left the old harbour today."})
    assert "1 written;" in casline("index", ".", "-o", "index").err
    assert "1 unchanged;" in casline("index", ".", "-o", "index").err
    assert [hit.text for hit in package.search('[lemma="ferry"]', "index")] == ["ferries"]
    messages = casline("index", ".", "-o", "index", "-p", "segments").err
    assert "1 written;" in messages and "no longer has lemma, " in messages


def test_an_update_that_forgets_the_pipeline_keeps_the_index(here):
    write({"in/a.txt": "Two ferries left the old harbour today."})
    assert casline(*BUILD, "-p", "english").status == 0
    before, done = stored_files(), casline(*BUILD)
    assert done.status == 2 and "Give the same -p" in done.err and stored_files() == before


def test_python_takes_a_pipeline_by_name_and_metadata_as_a_data_frame(here):
    pandas = pytest.importorskip("pandas")
    write({"in/a.txt": "Gulls cry.", "in/b.txt": "Gulls fly.", "in/c.txt": "Gulls sit."})
    frame = pandas.DataFrame({"file": ["a", "b"], "year": [1895, None], "by": ["X, Y", "Z"]})
    for table in (frame, frame.set_index("file"), frame.set_index("file").rename_axis(None)):
        lines = package.Corpus.build("in", "index", "segments", table).search("gulls")
        assert lines[["year", "by"]].to_numpy().tolist() == [["1895", "X, Y"], ["", "Z"], ["", ""]]
    assert len(list(package.search("gulls", "in", "segments"))) == 3
    with pytest.raises(CaslineError, match="a dict is no table"):
        package.Corpus.build("in", "index", "segments", {"a": 1})
    with pytest.raises(CaslineError, match="is no pipeline"):
        package.Corpus.build("in", "index", frame)


def test_an_update_does_only_what_changed(built):
    before, opened = stored_files(), package.search("[]", "index")
    assert "4 unchanged" in casline(*BUILD).err and stored_files() == before
    Path("in/d1.conllu").unlink()
    write({"in/d0b.conllu": WORD})
    size = len(list(package.search("[]", "index")))
    assert "1 written, 3 unchanged" in casline(*BUILD).err
    assert words("index") == words("in")
    assert len(before.items() & stored_files().items()) == 1  # the last segment
    assert len(list(opened)) == size  # an open index stays as it was


def test_a_failed_document_is_named_by_every_search(built):
    write({"in/d9.xmi": "<broken"})
    assert casline(*BUILD).status == 1
    assert "not in the index: in/d9.xmi" in words("index").err
    assert "in/d9.xmi" in casline("search", '"old"', "index", "--to", "html").out


def test_a_folder_of_other_files_is_left_alone(built):
    done = casline("index", "in/d0.conllu", "-o", "in")
    assert done.status == 2 and "is no index" in done.err and len([*Path("in").iterdir()]) == 4


KILLED_BUILD = """
import os, signal
from casline import Pipeline
from casline.annotators.corpus import building
from casline.pipeline.runs import run
run.batches, run._TINY_JOB_TASKS = lambda sized: ([item] for item, _ in sized), 20
building.SEGMENT_TOKENS, building.CHECKPOINT_SECONDS = 1, 0
written, write_segment = [], building.write_segment
def write_and_die(*arguments):
    written.append(write_segment(*arguments))
    if len(written) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return written[-1]
building.write_segment = write_and_die
building.build_index("in", "index", Pipeline.load())
"""


def test_a_kill_leaves_the_old_index_and_the_next_run_resumes(built):
    old = words("index")
    write({name: text.replace("boat", "ship") for name, text in DOCUMENTS.items()})
    assert subprocess.run([sys.executable, "-P", "-c", KILLED_BUILD]).returncode == -signal.SIGKILL
    assert words("index") == old
    shutil.copytree("index", "first.index", ignore=shutil.ignore_patterns("index.manifest"))
    assert "is not finished" in words("first.index").err
    assert "2 written, 2 unchanged" in casline(*BUILD).err
    assert words("index") == words("in") != old
    assert len(list(Path("index").glob("vocabulary-*"))) == 1


@pytest.mark.parametrize("kind", ["segment", "vocabulary", "index"])
@pytest.mark.parametrize("damage", ["cut", "empty", "gone", "flipped"])
def test_a_damaged_index_is_refused_and_then_repaired(built, kind, damage):
    intact, path = words("index"), min(Path("index").glob(f"{kind}*"))
    data = path.read_bytes()
    path.unlink()
    shutil.rmtree("index/.casline")  # as in a copy that left out hidden files
    if damage != "gone":
        flipped = data[:40] + bytes([data[40] ^ 1]) + data[41:]
        path.write_bytes({"cut": data[:-9], "empty": b"", "flipped": flipped}[damage])
    done = casline("search", '[word="old"]', "index")
    assert done.status == 2 and path.name in done.err and "the index is damaged" in done.err
    assert casline(*BUILD).status == 0 and words("index") == intact


def test_no_changed_byte_gives_other_hits(here, monkeypatch):
    monkeypatch.setattr(column_files, "BLOCK_BYTES", 64)  # so that a query reads only some blocks
    write({"in/a.conllu": DOCUMENTS["in/d0.conllu"]})
    casline(*BUILD)

    def hits():
        try:
            return list(package.search('[head.lemma="café"] []', "index", count="upos"))
        except CaslineError as error:
            assert "damaged" in str(error)
            return None

    expected, outcomes = hits(), set()
    for path in Path("index").glob("*.columns"):
        data = path.read_bytes()
        for offset in range(3, len(data), 64):
            path.write_bytes(data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :])
            result = hits()
            assert result in (expected, None)
            outcomes.add(result is None)
        path.write_bytes(data)
    assert expected and outcomes == {True, False}


def authors(table, names=("Effi_Briest", "b/Süd 07", "c/x", "d/x")):
    write({f"in/{name}.conllu": WORD for name in names} | {"t.csv": table})
    done = casline(*BUILD, "--metadata", "t.csv")
    hits = package.search("[]", "index") if done.status == 0 else ()
    return [hit.metadata.get("author") for hit in hits], done.err


@pytest.mark.parametrize(
    "table",
    [
        "document,author\nEffi_Briest.conllu,Å\nb/Süd 07.conllu,B\nc/x.conllu,C\nd/x.conllu,D\n",
        "My novels;\r\n;\r\nAuthor;Document\r\nÅ; effi briest\r\n;\r\nB;SU\u0308D-7.txt\r\nC;c\\x\r\nD;/home/in/d/x.conllu\r\n".encode(
            "utf-8-sig"
        ),
        "File\tauthor\nEffi-Briest\tÅ\nb\tB\n./c/x\tC\nd\tD\n".encode("utf-16"),
    ],
    ids=["plain", "excel", "folders"],
)
def test_a_table_is_joined_on_names_as_people_spell_them(here, table):
    joined, messages = authors(table)
    assert joined == ["Å", "B", "C", "D"] and "t.csv" not in messages


def test_rows_and_documents_without_a_partner_are_named(here):
    joined, messages = authors("file,author\nEffi_Briest,A\nx,X\nStechlin,S\n")
    assert joined == ["A", None, None, None]
    assert "1 row named no document: Stechlin" in messages and "whole path: x" in messages
    assert "3 documents had no row: b/Süd 07.conllu, c/x.conllu, d/x.conllu" in messages
    write({"in/Stechlin.conllu": WORD})
    casline(*BUILD)  # the table stays in use
    assert len(list(package.search('[text.author="S"]', "index"))) == 1


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("document,author\na,A\na,B\n", "two rows that differ"),
        ("a.txt,A\nb.txt,B\n", "Add a header"),
        ("document,author\na,Fontane, Theodor\n", "Quote a cell"),
        ("document\na\n", "needs a column"),
    ],
)
def test_a_faulty_table_is_refused_before_any_work(here, table, message):
    assert message in authors(table)[1] and not Path("index").exists()
