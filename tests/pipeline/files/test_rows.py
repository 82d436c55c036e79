import pytest

from casline.pipeline.files.rows import find_separator


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ("a,b\n1,2", ","),
        ("fever\nasthma, mild\ncough", None),
        ("Fontane, Theodor;1895\nStorm, Theodor;1888", ";"),
        ('"a;b",1\n"c;d",2', ","),
        ("a|b,1\nc|d|e,2\nf|g|h|i,3", ","),
        ("dog\tN,sg\nran\tV,past\tx\n.\t,", "\t"),
    ],
)
def test_a_separator_is_told_from_punctuation(text, separator):
    assert find_separator(text.split("\n")) == separator
