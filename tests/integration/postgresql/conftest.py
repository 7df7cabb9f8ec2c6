import ctypes

import pytest
from cluster import Cluster, Installation

PR_SET_THP_DISABLE = 41


@pytest.fixture(scope="session")
def installation():
    # The servers inherit this, and so take one fault for each page.
    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)
    with Installation() as staged:
        yield staged


@pytest.fixture(scope="module")
def cluster(installation):
    """One with no bus, which a file's tests share. The peers come last, so would be outermost."""
    peers = filter(installation.has_module, ["pg_stat_statements", "pg_stat_kcache"])
    settings = {
        "shared_preload_libraries": ",".join(["perfq", *peers]),
        "perfq.enabled": "on",
        "perfq.events": "task-clock,page-faults,postgresql",
        "perfq.max": 200,
    }
    with Cluster(installation, settings) as started:
        yield started
        assert "terminated by signal" not in started.log.read_text()


@pytest.fixture
def db(cluster):
    """A new superuser's session, after the sums have been emptied."""
    session = cluster.connect()
    session.run("SELECT perfq_reset()")
    yield session
    cluster.close_sessions()
