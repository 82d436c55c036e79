import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from casline.pipeline import Pipeline
from tests.support.peers import Java

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as the command does


SLOWEST_FILES = ("test_remote", "test_server", "test_resume", "test_round_trip", "test_markup")


def pytest_collection_modifyitems(items):
    """Starts the slowest files first, so that no core waits for one at the end."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST_FILES)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    if report.skipped and os.environ.get("CASLINE_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("CASLINE_TEST_DATA")
    if not folder:
        pytest.skip("CASLINE_TEST_DATA does not name the folder of corpora and XMI files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def ewt(data):
    return lambda split: data / f"corpora/ud-english-ewt/en_ewt-ud-{split}.conllu"


@pytest.fixture(scope="session")
def java(data):
    if not shutil.which("javac") or not Path("/usr/share/java/uima-Tagger.jar").exists():
        pytest.skip("Java UIMA is not installed")
    return Java(data)


@pytest.fixture(scope="session")
def english():
    return Pipeline.load("english")


@pytest.fixture(scope="session")
def routed():
    """Chooses a bundled pipeline by each document's language."""
    return Pipeline.load()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
