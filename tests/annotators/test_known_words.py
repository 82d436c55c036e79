import numpy as np

from casline.annotators.learning.known_words import KnownStrings
from casline.annotators.learning.words import memoized


def test_known_words_are_computed_once_and_unknown_ones_are_never_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("CASLINE_CACHE_DIR", str(tmp_path))
    computed = []

    def shorten(words, variants):
        computed.extend(words)
        return [word[cut:] for word, cut in zip(words, variants)]

    def known():
        return ["a", "cats", "a", "x𝔘\ud800", "cats"], np.array([1, 1, 1, 1, 2])

    def run(words, variants):
        computed.clear()
        return KnownStrings("test", "key", known, shorten).look_up(words, np.array(variants, int))

    query = ["secret", "x𝔘\ud800", "a", "", "cats", "cats", "cats"], [1, 1, 1, 1, 1, 2, 3]
    assert run(*query) == run(*query) == (["", "𝔘\ud800", "", "", "ats", "ts", ""], [0, 3, 6])
    assert computed == []
    [stored] = tmp_path.iterdir()
    assert "ats".encode("utf-32-le") in stored.read_bytes()
    assert "ecret".encode("utf-32-le") not in stored.read_bytes()
    assert run([], []) == ([], [])


def test_only_recent_and_short_words_are_remembered():
    computed = []
    length = memoized(lambda word: computed.append(word) or len(word))
    long_word, others = "a" * 1000, list(map(str, range(10_000)))
    words = ["cat", "cat", long_word, long_word, *others, "cat"]
    assert list(map(length, words)) == list(map(len, words))
    assert computed == words[1:]
