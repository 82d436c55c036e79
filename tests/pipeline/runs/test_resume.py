import errno
import json
import os
import signal
from pathlib import Path
from unittest import mock

import pytest

from casline.pipeline import Document
from casline.pipeline.files.folder import OutputFolder
from casline.pipeline.runs import workers as worker_module
from tests.support.running import casline, outputs, spawned, start, wait_for, write
from tests.support.xmi import make

MOODY = """
import os, pathlib, time
from casline.pipeline import Annotator

class Moody(Annotator):
    def process(self, document):
        if not pathlib.Path("calm").exists():
            if "raise" in document.text:
                raise ValueError("no")
            if "crash" in document.text:
                os.abort()
            if "hang" in document.text:
                pathlib.Path("hanging").write_text(str(os.getpid()))
                time.sleep(600)
"""
DESCRIPTOR = "annotators:\n  - whitespace_tokenizer\n  - pipeline:Moody\n"


def corpus(count=30):
    write({f"in/{n:02}.txt": f"Text number {n} is here. " * 1500 for n in range(count)})


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and ") Z" not in status.read_text()


def test_only_what_changed_is_done_again(here):
    write({"in/a.txt": "One.", "in/b.txt": "Two.", "in/c.txt": "Three.", "words.txt": "One NN"})
    write(
        {
            "p.yaml": "annotators: [whitespace_tokenizer, sentence_splitter, {hmm_tagger: {lexicon: words.txt}}]"
        }
    )
    command = ("run", "in", "-o", "out", "-p", "p.yaml")
    assert "3 written" in casline(*command).err
    assert "3 unchanged" in casline(*command).err
    write({"in/a.txt": "Uno."})
    (here / "out/b.txt.xmi").unlink()
    assert "2 written, 1 unchanged" in casline(*command).err
    write({"words.txt": "One CD"})
    assert "3 written" in casline(*command).err
    assert "3 written" in casline(*command, "--language", "en-GB").err
    record = json.loads((here / "out/.casline/run.json").read_text())
    assert (
        record["written"] == 3
        and record["versions"]["casline"]
        and record["settings"]["language"] == "en-GB"
    )


def test_nothing_of_anyone_elses_is_overwritten(here):
    write({"in/a.txt": "One.", "in/b.txt": "Two.", "other/a.txt": "Else.", "out/b.txt.xmi": "mine"})
    assert "not written by casline" in casline("run", "in", "-o", "out").err
    assert "made from another input" in casline("run", "other", "-o", "out").err
    write({"out/a.txt.xmi": "edited"})
    assert "is kept" in casline("run", "in", "-o", "out").err
    write({"in/a.txt": "Uno."})
    done = casline("run", "in", "-o", "out")
    assert done.status == 1 and "was edited" in done.err
    assert (outputs("out")["a.txt.xmi"], outputs("out")["b.txt.xmi"]) == (b"edited", b"mine")
    assert "2 written" in casline("run", "in", "-o", "out", "--force").err


def test_an_input_is_never_overwritten(here):
    write({"a.xmi": make("Hi."), "b.txt": "Hi.", "b.txt.xmi": make("Ho.")})
    assert casline("run", "a.xmi", "b.txt", "b.txt.xmi", "-o", ".", "--force").status == 1
    assert casline("run", ".", "-o", ".").status == 2
    assert (Path("a.xmi").read_bytes(), Path("b.txt.xmi").read_bytes()) == (
        make("Hi."),
        make("Ho."),
    )


def test_a_tiny_job_starts_no_process(here, monkeypatch):
    monkeypatch.delattr(worker_module, "WorkerPool")
    write({"a.txt": "Hi."})
    assert casline("run", "a.txt", "-o", "out", "--workers", 2).status == 0


def test_after_kill_9_the_result_equals_a_clean_run_with_any_number_of_workers(here):
    corpus()
    assert casline("run", "in", "-o", "clean", "--workers", 1).status == 0
    clean = outputs("clean")
    for workers, count in [(1, 1), (2, 12)]:
        process = start("run", "in", "-o", "out", "--workers", workers)
        wait_for(lambda: len(list(here.glob("out/*.xmi"))) >= count)  # noqa: B023
        process.kill()
        process.communicate()
        assert outputs("out").items() <= clean.items()
    assert casline("run", "in", "-o", "out", "--workers", 2).status == 0
    assert outputs("out") == clean


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_fault_fails_one_document_and_is_retried(here, method):
    write({f"in/{word}.txt": word for word in ("a", "crash", "hang", "raise", "z")})
    write({"pipeline.py": MOODY, "p.yaml": DESCRIPTOR})
    command = ("run", "in", "-o", "out", "-p", "p.yaml", "--timeout", 1, "--workers", 2)
    done = spawned(*command, env=os.environ | {"CASLINE_START_METHOD": method})
    assert done.status == 1 and "Traceback" not in done.err
    failures = {
        f["input"]: f["error"]
        for f in json.loads((here / "out/.casline/run.json").read_text())["failures"]
    }
    assert "died" in failures.pop("in/crash.txt") and "took over 1 s" in failures.pop("in/hang.txt")
    assert failures == {"in/raise.txt": "pipeline:Moody: ValueError: no (pipeline.py:9)"}
    if method == "fork":  # retrying does not depend on how workers start
        write({"calm": ""})
        assert "3 written, 2 unchanged" in spawned(*command).err


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_a_stopped_run_leaves_no_process_and_a_running_one_keeps_others_out(here, how):
    write({"in/a.txt": "hang", "pipeline.py": MOODY, "p.yaml": DESCRIPTOR})
    process = start(
        "run",
        "in",
        "-o",
        "out",
        "-p",
        "p.yaml",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    worker = int(wait_for(lambda: (here / "hanging").exists() and (here / "hanging").read_text()))
    if how == signal.SIGINT:
        assert "another run is writing" in casline("run", "in", "-o", "out").err
    process.send_signal(how)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode in (130, -9) and wait_for(lambda: not is_alive(worker))


def test_a_full_disk_stops_the_run_with_one_message(here, monkeypatch):
    if not Path("/dev/full").exists():
        pytest.skip("there is no /dev/full")
    write({f"in/{n}.txt": "Hi." for n in range(5)})
    monkeypatch.setattr(OutputFolder, "temporary_path", lambda _: Path("/dev/full"))
    done = casline("run", "in", "-o", "out")
    assert (
        done.status == 1
        and len(done.err.splitlines()) == 1
        and os.strerror(errno.ENOSPC) in done.err
    )


def test_a_file_is_still_ours_after_an_interrupted_attempt_to_replace_it(here):
    Document("One.").write("a.txt")
    publish = OutputFolder.publish

    def publish_only_the_journal(folder, staged, name):
        if name == "a.txt":
            raise KeyboardInterrupt
        publish(folder, staged, name)

    interrupted = mock.patch.object(OutputFolder, "publish", publish_only_the_journal)
    with interrupted, pytest.raises(KeyboardInterrupt):
        Document("Two.").write("a.txt")
    Document("Three.").write("a.txt")
    assert Path("a.txt").read_text().strip() == "Three."


def test_the_run_is_one_call_in_python(here, english):
    write({"in/a.txt": "Dogs bark."})
    record = english.run("in", "out", to="conllu")
    assert (record.written, record.tokens, list(outputs("out"))) == (1, 3, ["a.txt.conllu"])


def test_the_shards_of_another_glob_are_not_overwritten(here):
    write({"in/a.txt": "One.", "in/b.txt": "Two."})
    assert casline("run", "in/a*", "-o", "out", "--pack", "zip").status == 0
    before = outputs("out")
    done = casline("run", "in/b*", "-o", "out", "--pack", "zip")
    assert done.status == 1 and "another input" in done.err and outputs("out") == before


def test_an_edit_of_an_installed_annotator_redoes_the_run(here):
    code = "from casline.pipeline import Annotator\nclass A(Annotator):\n    def process(self, d): d.add('mark', [(0, %d)])"
    write({"lib/mypkg/__init__.py": "", "p.yaml": "annotators: ['mypkg.ann:A']", "a.txt": "Hi."})
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    environment["PYTHONPATH"] = os.pathsep.join(["lib", os.environ.get("PYTHONPATH", "lib")])
    for end in (1, 2):
        write({"lib/mypkg/ann.py": code % end})
        assert (
            "1 written" in spawned("run", "a.txt", "-o", "out", "-p", "p.yaml", env=environment).err
        )
