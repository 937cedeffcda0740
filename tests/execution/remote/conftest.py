from importlib.util import find_spec

import pytest

from tests.execution.remote.cluster import SERVER, Cluster, Server
from tests.support.scene import Scene


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    if not find_spec("celery"):
        pytest.skip("needs verifier's `remote` extra")
    if not SERVER:
        pytest.skip("needs redis-server or valkey-server on PATH")
    with Server(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture(scope="session")
def pair(server, tmp_path_factory):
    """Two members, for tests that leave them alive."""
    with Cluster(server, tmp_path_factory.mktemp("pair")) as cluster:
        yield cluster.join("ash", "birch")


@pytest.fixture(scope="session")
def single(server, tmp_path_factory):
    """One member, for tests of what it keeps between jobs."""
    with Cluster(server, tmp_path_factory.mktemp("single")) as cluster:
        yield cluster.join("cedar")


@pytest.fixture
def empty(server, tmp_path):
    with Cluster(server, tmp_path) as cluster:
        yield cluster


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path / "agent", {"notes.txt": "one\n"})
