import re
import shlex
import shutil
import subprocess

import pytest

from casline.app.commands import COMMANDS
from casline.pipeline import Pipeline
from casline.pipeline.config.tagmap import TagMap
from casline.pipeline.typesystem.maps import TypeMap
from tests.support import reference
from tests.support.running import EXAMPLES, ROOT, casline, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SEGMENTERS = ("whitespace_tokenizer", "sentence_splitter")
YAML_BY_FIRST_KEY = {
    "language": Pipeline.load,
    "layers": TypeMap.load,
    "strip": TagMap.load,
    "extends": lambda name: Pipeline.of({"whitespace_tokenizer": {"rules": name}}),
    "lexicon": lambda name: Pipeline.of(*SEGMENTERS, {"rule_tagger": {"rules": name}}),
    "order": lambda name: Pipeline.of(*SEGMENTERS, {"hmm_tagger": {"parameter_file": name}}),
}


def shell(line):
    feed, _, command = line.rpartition(" | ")
    if not command.startswith("casline "):
        return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout
    done = casline(*shlex.split(command)[1:], stdin=shell(feed).encode() if feed else b"")
    assert done.status == 0, (line, done.err)
    return done.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, here):
    """`bash` blocks are those that need an install, a cluster or the reader's own files."""
    shutil.copytree(EXAMPLES, "examples")
    text = page.read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if language == "sh":
            list(map(shell, code.splitlines()))
        elif language == "console":
            command, _, output = code.partition("\n")
            assert shell(command.removeprefix("$ ")).strip() == output.strip()
        elif language == "python":
            exec(code, {"__name__": __name__})
        elif language == "yaml":
            write({"example.yaml": code})
            YAML_BY_FIRST_KEY[re.search(r"^\w+", code, re.M)[0]]("example.yaml")
    links = re.findall(r"\]\(([\w./-]+)[#)]", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_is_current():
    pytest.importorskip("transformers", reason="the extra 'neural' is not installed")
    assert reference.PAGE.read_text() == reference.page()


def test_every_help_has_an_example():
    for command in [[], *([name] for name in COMMANDS)]:
        assert "Example: casline " in casline(*command, "--help").out


def test_list_names_every_kind_of_part():
    listed = casline("list").out
    assert all(
        name in listed
        for name in ("hmm_tagger", "english-names", "crf", "ctakes", "conllu", "brown-upos")
    )
    assert (
        "beam" in casline("list", "hmm_tagger").out and "CC BY-SA" in casline("list", "english").out
    )


@pytest.mark.parametrize(("typed", "offer"), [("se", "search"), ("run --to we", "webanno")])
def test_the_shell_completes(typed, offer, monkeypatch):
    monkeypatch.setenv("_CASLINE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"casline {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert offer in casline().out.split()
