"""The other tests run as they claim to, and can fail."""

import os
import re
import sqlite3
import subprocess

import pytest
from guards import SANITIZED, deadline, take_reports
from harness import PERFQCTL, PERFQD
from querylog import Log

NEWEST_SQLITE = os.environ.get("PERFQ_SQLITE_VERSION")


def test_a_wait_that_never_ends_fails(bus):
    silent = bus.spawn("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with pytest.raises(pytest.fail.Exception, match="still waiting"), deadline(0.05):
        silent.stdout.readline()


if SANITIZED:

    def test_a_leak_in_a_process_that_is_left_running_is_reported(bus, reports):
        # This makes a leak of all that only global variables point to.
        bus.start_perfqd(env={"LSAN_OPTIONS": "use_globals=0:symbolize=0"})
        bus.__exit__()
        assert re.search("perfqd.*detected memory leaks", take_reports(reports), re.DOTALL)


if NEWEST_SQLITE:

    def test_every_program_has_the_newest_sqlite(bus):
        assert sqlite3.sqlite_version == NEWEST_SQLITE
        shell = bus.run("sqlite3", ":memory:", "SELECT sqlite_version()").stdout
        assert shell.strip() == os.environ["PERFQ_SQLITE_SHELL_VERSION"]

        # A database's header holds the version that last wrote to it.
        log = Log(bus).add_sample()
        log.stop()
        number = int.from_bytes(log.path.read_bytes()[96:100], "big")
        assert f"{number // 10**6}.{number // 1000 % 1000}.{number % 1000}" == NEWEST_SQLITE

        found = re.findall(r"libsqlite3\S* => (\S+)", bus.run("ldd", PERFQD, PERFQCTL).stdout)
        assert found == found[:1] * 2
