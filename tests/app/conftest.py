import shutil

import pytest

from tests.support.serving import serving


@pytest.fixture(scope="session")
def server_state(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.fixture(scope="session")
def server(server_state):
    pytest.importorskip("fastapi", reason="the extra 'server' is not installed")
    with serving(server_state) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    path = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for a file's tests, since each new one costs a process."""
    tab = browser.new_page()
    tab.set_default_timeout(20_000)
    return tab


@pytest.fixture
def page(tab):
    """A phone's screen. The page must raise nothing, and ask no other host."""
    problems, local = [], ("http://127.0.0.1", "file:", "blob:", "data:")
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "request": lambda request: request.url.startswith(local) or problems.append(request.url),
    }
    tab.set_viewport_size({"width": 360, "height": 700})
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.unroute_all()
    assert problems == []
