import importlib.util
import re
import shlex
import shutil
import subprocess

import pytest

from casline.app.commands import COMMANDS
from casline.pipeline import Pipeline
from casline.pipeline.config.tagmap import TagMap
from casline.pipeline.config.tagsets import Tagset
from casline.pipeline.formats.markup.profile import load_profile
from casline.pipeline.typesystem.maps import TypeMap
from tests.support import reference
from tests.support.running import EXAMPLES, ROOT, casline, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SEGMENTERS = ("whitespace_tokenizer", "sentence_splitter")
YAML_BY_KEY = {
    "annotators": Pipeline.load,
    "layers": TypeMap.load,
    "strip": TagMap.load,
    "tags": Tagset.load,
    "documents": load_profile,
    "extends": lambda name: Pipeline.of({"whitespace_tokenizer": {"rules": name}}),
    "lexicon": lambda name: Pipeline.of(*SEGMENTERS, {"rule_tagger": {"rules": name}}),
    "order": lambda name: Pipeline.of(*SEGMENTERS, {"hmm_tagger": {"parameter_file": name}}),
}
_PASSING = re.compile(r"(?m)^casline: (compiling|\w+ing: ).*\n")


def shell(line):
    """What the terminal would show."""
    feed, _, command = line.rpartition(" | ")
    if not command.startswith("casline "):
        return subprocess.run(line, shell=True, check=True, capture_output=True, text=True).stdout
    done = casline(*shlex.split(command)[1:], stdin=shell(feed).encode() if feed else b"")
    assert done.status == 0, (line, done.err)
    return done.out.replace("\r\n", "\n") + _PASSING.sub("", done.err)


def without_times(output):
    return re.sub(r"in [\d.]+ s", "", output).split()


def load_yaml(code):
    if "spacy:" in code and not importlib.util.find_spec("en_core_web_sm"):
        pytest.skip("spaCy's English model is not installed")
    write({"example.yaml": code})
    key = next(key for key in YAML_BY_KEY if re.search(f"(?m)^{key}:", code))
    YAML_BY_KEY[key]("example.yaml")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run_and_links_lead_somewhere(page, here):
    """`bash` blocks are those that need an install, a cluster or the reader's own files."""
    shutil.copytree(EXAMPLES, "examples")
    text = page.read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if language == "sh":
            list(map(shell, code.splitlines()))
        elif language == "console":
            for part in re.split(r"(?m)^\$ ", code)[1:]:
                command, _, output = part.partition("\n")
                assert without_times(shell(command)) == without_times(output), command
        elif language == "python":
            if re.search(r"pandas|to_dataframe|\bCorpus\b", code):
                pytest.importorskip("pandas", reason="the extra 'pandas' is not installed")
            exec(code, {"__name__": __name__})
        elif language == "yaml":
            load_yaml(code)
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
