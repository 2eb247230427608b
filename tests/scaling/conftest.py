from contextlib import closing

import pytest

from inkdigit.cluster import Cluster
from tests.scaling.processes import DaskProcesses


@pytest.fixture
def bare_dask(tmp_path):
    with closing(DaskProcesses(tmp_path)) as processes:
        yield processes


@pytest.fixture(scope="session")
def lasting_dask(tmp_path_factory):
    with closing(DaskProcesses(tmp_path_factory.mktemp("dask"))) as processes:
        yield processes


@pytest.fixture
def dask(lasting_dask):
    """A scheduler with two workers."""
    lasting_dask.fill()
    return lasting_dask


@pytest.fixture
def cluster(dask):
    with closing(Cluster(dask.address)) as cluster:
        yield cluster
