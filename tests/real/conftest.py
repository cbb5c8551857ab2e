import tempfile
from pathlib import Path

import pytest

from tests.real.cluster import Cluster
from tests.real.workspace import Workspace


@pytest.fixture(scope="session")
def cluster():
    # Not under tmp_path: munged wants a socket that every user can reach.
    with tempfile.TemporaryDirectory(prefix="cluster-") as home:
        Path(home).chmod(0o755)
        cluster = Cluster(Path(home))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def workspace(cluster, tmp_path):
    yield Workspace(cluster, tmp_path)
    cluster.clear_queue()
