import pytest

from tests.support.serving import serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    pytest.importorskip("fastapi", reason="the extra 'server' is not installed")
    with serving(tmp_path_factory.mktemp("state")) as client:
        yield client
