import re

import pytest

from tests.support.pages import check_fit, check_fit_and_access, printed
from tests.support.running import EXAMPLES, TINY, casline, write

COMMANDS = {
    "evaluate": ([TINY, "--raw"], ["english.model", "from raw text", "Recall %"]),
    "folds": (
        [EXAMPLES / "corpus/names.tsv", "--folds", 2, "--layer", "name"],
        ["2 folds", "F1 %"],
    ),
    "compare": ([TINY, "--tagger", "hmm,unigram"], ["last tenth", "no clear difference"]),
    "agree": ([TINY, TINY.with_name("tiny-second.conllu")], ["tiny-second.conllu:", ", word "]),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_report_says_what_it_is_of_and_prints_the_terminals_figures(page, here, name):
    pytest.importorskip("matplotlib", reason="the extra 'report' is not installed")
    command, (arguments, phrases) = name.replace("folds", "evaluate"), COMMANDS[name]
    done = casline(command, *arguments, "--report", "r.html")
    page.goto((here / "r.html").as_uri())
    (check_fit_and_access if name in ("evaluate", "agree") else check_fit)(page)
    assert page.locator(".matrix").count() == (name == "evaluate")
    for width in (1280, 688):  # the second is that of A4 within its margins
        page.set_viewport_size({"width": width, "height": 700})
        check_fit(page)
    text = " ".join(printed(page).split())
    assert [
        each for each in [*phrases, f"casline {command}", "Version casline"] if each not in text
    ] == []
    figures = re.findall(r"\d+\.\d+", done.out)
    assert figures and set(figures) <= set(re.findall(r"\d+\.\d+", text))
    cells = page.locator("th, td").all_inner_texts()
    assert [
        part for cell in cells for part in cell.split() if part not in text.replace(" ", "")
    ] == []


def test_long_tags_wrap_between_their_parts_and_the_matrix_fits_the_paper(page, here):
    pytest.importorskip("matplotlib", reason="the extra 'report' is not installed")
    tags = [f"VNW|pers|pron|nomin|vol|getal|<b{number}>" for number in range(25)]
    write({"a.pos": "".join(f"privileged{n}/{tag} ./LET\n" for n, tag in enumerate(tags)) * 3})
    casline("evaluate", "a.pos", "--folds", 2, "--tagger", "unigram", "--report", "r.html")
    page.goto((here / "r.html").as_uri())
    check_fit(page)
    assert tags[0] in page.locator(".matrix tbody th").all_text_contents()
    page.set_viewport_size({"width": 688, "height": 700})
    page.emulate_media(media="print")
    matrix = page.locator(".matrix").bounding_box()
    page.emulate_media(media="null")
    assert matrix["x"] + matrix["width"] <= 688


def test_a_disagreement_stands_in_its_whole_sentence_under_its_id(here):
    words = [f"word{n}" for n in range(40)]
    for coder in "XY":
        rows = (
            f"{n}\t{w}\t_\t_\t{coder if n == 20 else 'Z'}\t_\t_\t_\t_\t_\n"
            for n, w in enumerate(words, 1)
        )
        write({f"{coder}.conllu": "# sent_id = s-7\n" + "".join(rows)})
    casline("agree", "X.conllu", "Y.conllu", "--report", "r.html")
    page = (here / "r.html").read_text()
    assert "1 place to" in page and "sentence s-7, word 20" in page
    assert " ".join(words) in re.sub("</?mark>", "", page)
