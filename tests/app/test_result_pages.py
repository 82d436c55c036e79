"""The pages of concordances, frequency lists, collocations and keywords, in a browser."""

import pytest

from tests.support.pages import check_fit, check_fit_and_access, printed
from tests.support.running import casline, write
from tests.support.treebanks import Word, as_conllu, metadata_table, random_documents


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder, documents = tmp_path_factory.mktemp("pages"), random_documents(5)
    write({folder / "in" / name: as_conllu(sentences) for name, sentences in documents.items()})
    write({folder / "t.csv": metadata_table(documents)})
    casline("index", folder / "in", "-o", folder / "index", "--metadata", folder / "t.csv")
    return folder / "index"


def show(page, here, *command):
    write({"page.html": casline(*command, "--to", "html").out})
    page.goto((here / "page.html").as_uri())


def test_a_concordance_has_a_dispersion_plot_sorts_and_prints_whole(page, here, index):
    show(page, here, "search", '"boat"', index)
    check_fit_and_access(page)
    assert page.locator(".dispersion svg").count() == 4
    page.click("th.before")
    nearest = [
        (text.split() or [""])[-1].lower() for text in page.locator("td.before").all_inner_texts()
    ]
    assert nearest == sorted(nearest) and len(set(nearest)) > 3
    assert printed(page).count(".conllu") == page.locator("mark").count() + 4


@pytest.mark.parametrize(
    ("command", "plot"),
    [
        ('search [upos="NOUN"] --count lemma --by year/10', ".lines circle"),
        ('collocations "boat"', ".bar"),
        ('collocations "boat" --by deprel', "tr[style]"),
        ("keywords --focus year<1890", ".bar"),
    ],
)
def test_a_table_has_a_plot_and_sorts_by_its_numbers(page, here, index, command, plot):
    show(page, here, *command.split(), index)
    check_fit(page)
    assert page.locator(plot).count() > 2
    table = page.locator("table").first
    for is_falling in (True, False):
        table.locator("th").last.click()
        numbers = [float(text) for text in table.locator("td:last-child").all_inner_texts()]
        assert numbers == sorted(numbers, reverse=is_falling) and len(set(numbers)) > 1


def test_hebrew_is_read_from_right_to_left_even_among_english(page, here):
    sentences = {"a.conllu": "the old boat", "b.conllu": "הכלב נובח חזק"}
    for name, text in sentences.items():
        write({name: as_conllu([[Word(word, word, "X", None, "root") for word in text.split()]])})
    for inputs, directions in [(["b.conllu"], [False]), (sentences, [True, False])]:
        show(page, here, "search", '"old|נובח"', *inputs)
        cells = zip(page.locator("td.before").all(), page.locator("td.after").all())
        assert [a.bounding_box()["x"] < b.bounding_box()["x"] for a, b in cells] == directions
