import os

import numpy as np
import pytest

from casline.pipeline import Context, Model, cache
from casline.pipeline.cache import cached_tables, optional_tables

TABLES = {"odd": np.arange(3, dtype=np.uint8), "grid": np.eye(40).T, "none": np.zeros((0, 2))}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CASLINE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def builds(key="key"):
    """Returns whether the tables had to be built, after checking them."""
    calls = []
    tables = cached_tables("test", key, lambda: calls.append(1) or TABLES)
    np.testing.assert_equal(tables, TABLES)
    assert all(array.flags.carray for array in tables.values())
    return bool(calls)


def test_tables_are_built_once_for_a_key_and_a_version_of_the_code(folder, monkeypatch):
    assert [builds(), builds(), builds("other")] == [True, False, True]
    monkeypatch.setattr(cache, "_code_version", lambda: "next")
    assert builds()


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-9], lambda data: data[:900] + b"x" + data[901:]],
)
def test_a_damaged_file_is_replaced(folder, damage):
    builds()
    [path] = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [builds(), builds()] == [True, False]


def test_tables_are_built_where_none_can_be_stored(folder):
    folder.write_text("a file in the way")
    assert [builds(), builds()] == [True, True]
    assert optional_tables("test", "key", pytest.fail) is None


def test_a_user_without_a_home_folder_has_no_cache(here, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "CASLINE_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert builds() and not list(here.iterdir())


def test_the_least_recently_used_tables_make_room(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 30_000)
    builds("used"), builds("unused")
    for path in folder.iterdir():
        os.utime(path, (1, 1))
    builds("used"), builds("new")
    assert [builds("used"), builds("new"), builds("unused")] == [False, False, True]


def test_nothing_is_stored_without_a_key(folder):
    assert builds(None)
    assert not folder.exists()


def test_only_an_unchanged_bundled_model_has_a_key(here):
    Model(parts={"name": {"words": ["Secret"]}}).save("english-full.model")
    assert Context().model("name", "english-full.model").cache_key() is None
    assert Model.load("english-full").cache_key() is None
    bundled = Context().model("name", "english-full")
    assert None is not bundled.cache_key(1) != bundled.cache_key(2)
