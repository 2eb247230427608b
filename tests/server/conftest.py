import pytest

from tests.server.material import digits
from tests.server.running import ServerProcess


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One server for the tests that do it no harm."""
    with ServerProcess(tmp_path_factory.mktemp("server") / "home") as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    with ServerProcess(tmp_path / "home") as running:
        yield running


@pytest.fixture
def client(server, tmp_path):
    with server.client(tmp_path / "cache") as connected:
        yield connected
        while connected.status().previous:
            connected.roll_back()


@pytest.fixture
def guest(server, tmp_path):
    with server.client(tmp_path / "guest-cache", server.guest_token) as connected:
        yield connected


@pytest.fixture
def http(server):
    with server.http() as connected:
        yield connected


@pytest.fixture(scope="package")
def dataset(server, tmp_path_factory):
    """The id of 1,000 digits on the shared server."""
    with server.client(tmp_path_factory.mktemp("cache")) as connected:
        return connected.upload_dataset(digits(1000), "thousand").id
