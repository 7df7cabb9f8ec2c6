"""Crashes, and files that perfqd cannot or must not write."""

import contextlib
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import threading
from pathlib import Path

import pytest
from batches import result
from guards import SANITIZED
from harness import NAME, PERFQD, wait_for
from querylog import Log, LogFile, stored_sample

QUERY = result("x" * 100, {"page-faults": 3})


def count_results(log):
    return sum(row["count"] for row in log.client.statistics())


def count_rows_and_totals(log):
    return log.sql("SELECT (SELECT count(*) FROM query_log), sum(count) FROM query_totals")[0]


def test_every_committed_row_survives_kill_9(bus):
    chance = random.Random(5)
    rows = 0
    for _ in range(4):
        log = Log(bus, "--log-rate=0")
        enough = chance.randrange(1, 20_000)
        while (written := log.counts()[0]) < enough:
            log.submit(QUERY, repeat=3000)
        log.stop(kill=True)

        assert log.value("PRAGMA integrity_check") == "ok"
        before, (rows, totalled) = rows, count_rows_and_totals(log)
        assert before + written <= rows <= totalled
        assert log.value("SELECT max(id) FROM query_log") == rows
        assert "Cannot write" not in log.errors.read_text()


def test_a_normal_stop_writes_what_is_waiting(bus):
    log = Log(bus)
    log.submit(QUERY, repeat=10_000)
    log.stop()
    assert [file.name for file in log.path.parent.iterdir()] == ["query-log.db"]
    assert count_rows_and_totals(log) == (10_000, 10_000)


def overwrite(log, offset):
    with log.path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * 4096)


def make_foreign(log):
    log.path.unlink()
    log.sql("CREATE TABLE notes (text)")


SPOILERS = {
    "text": (lambda log: log.path.write_text("notes\n" * 100), "corrupt, or not a database"),
    "cut short": (lambda log: os.truncate(log.path, 10_000), "corrupt, or not a database"),
    "bad page": (
        lambda log: overwrite(
            log, 4096 * log.value("SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'results'")
        ),
        "corrupt, or not a database",
    ),
    "newer": (lambda log: log.sql("PRAGMA user_version = 2"), "written by a newer perfq"),
    "foreign": (make_foreign, "another program's database"),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_a_bad_file_is_left_alone_and_the_service_goes_on(bus, kind):
    spoil, cause = SPOILERS[kind]
    file = stored_sample(bus)
    spoil(file)
    before = file.path.read_bytes()

    log = Log(bus)
    assert log.add(QUERY, repeat=5) == (0, 0, 5)
    assert count_results(log) == 5
    assert cause in log.error()
    for command in "log", "export":
        done = log.ctl(command, check=False)
        assert (done.returncode, done.stdout) == (1, "")
        assert cause in done.stderr

    log.stop()
    (message,) = (line for line in log.messages() if line)
    assert cause in message and str(file.path) in message
    assert file.path.read_bytes() == before


def test_moving_a_bad_file_away_starts_a_new_log(bus):
    stored_sample(bus).sql("PRAGMA user_version = 2")
    log = Log(bus)
    log.add(QUERY, repeat=5)
    status = bus.run(*log.command("status")[:2], check=False).stdout
    assert "newer perfq" in status and "5 " in status

    log.path.rename(bus.folder / "newer.db")
    wait_for(lambda: log.error() == "")
    assert log.add(QUERY) == (1, 0, 5)
    assert count_rows_and_totals(log) == (1, 6)


def test_a_log_that_is_moved_away_keeps_its_rows(bus):
    log = Log(bus)
    log.add(QUERY, repeat=5)
    moved = LogFile(bus, log.path.rename(bus.folder / "old.db"))

    assert log.add(QUERY) == (6, 0, 0)
    assert count_rows_and_totals(log) == (1, 1)
    assert count_rows_and_totals(moved) == (5, 5)
    assert log.sql("SELECT log_id FROM log_info") != moved.sql("SELECT log_id FROM log_info")


def companion(log, suffix):
    return Path(f"{log.path}{suffix}")


def read_ids(log):
    return [row["id"] for row in log.json("export")]


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal", "-shm"]])
def test_an_emptied_log_begins_again_and_says_so(bus, suffixes):
    log = Log(bus)
    log.add(QUERY, repeat=5)
    for suffix in suffixes:
        os.truncate(companion(log, suffix), 0)

    assert log.add(QUERY, repeat=2) == (7, 0, 0)
    assert read_ids(log) == [1, 2]
    assert "was emptied, so a new one begins" in log.errors.read_text()
    log.stop()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda log: companion(log, "-wal").unlink(),
        lambda log: companion(log, "-shm").unlink(),
        lambda log: [companion(log, suffix).unlink() for suffix in ("-wal", "-shm")],
        lambda log: os.truncate(companion(log, "-shm"), 0),
        lambda log: os.truncate(companion(log, "-shm"), 100),
        lambda log: log.sql("PRAGMA wal_checkpoint(TRUNCATE)"),
    ],
    ids=["no wal", "no shm", "neither", "empty shm", "short shm", "another's checkpoint"],
)
def test_no_row_is_lost_with_a_removed_wal_or_a_spoiled_index(bus, spoil):
    log = Log(bus)
    log.add(QUERY, repeat=5)
    spoil(log)
    log.add(QUERY)
    wait_for(lambda: log.error() == "")
    written = log.add(QUERY)[0]
    log.stop(kill=True)
    assert written >= 6 and count_rows_and_totals(log) == (written, 7)


def test_an_idle_log_does_not_depend_on_its_wal(bus):
    log = Log(bus)
    log.add(QUERY, repeat=5)
    companion(log, "-wal").unlink()
    wait_for(companion(log, "-wal").exists)
    wait_for(lambda: log.error() == "" and read_ids(log) == [1, 2, 3, 4, 5])


def test_rows_lost_with_an_emptied_wal_are_counted_and_keep_their_ids(bus):
    log = Log(bus)
    log.add(QUERY, repeat=3)
    log.stop()
    log = Log(bus)
    log.add(QUERY, repeat=5)
    os.truncate(companion(log, "-wal"), 0)

    assert log.add(QUERY) == (1, 0, 5)
    assert read_ids(log) == [1, 2, 3, 9]
    assert "has lost its latest 5 rows" in log.errors.read_text()


def test_files_that_are_emptied_under_load_do_not_end_the_service(bus):
    chance = random.Random(3)
    log = Log(bus, "--log-rate=0")
    log.add(QUERY)
    done = threading.Event()

    def empty_files():
        while not done.wait(chance.uniform(0.01, 0.1)):
            for suffix in chance.choice([["-shm"], ["", "-wal", "-shm"]]):
                with contextlib.suppress(FileNotFoundError):
                    os.truncate(companion(log, suffix), 0)

    cleaner = threading.Thread(target=empty_files)
    cleaner.start()
    try:
        for _ in range(10):
            log.add(QUERY, repeat=10_000)
    finally:
        done.set()
        cleaner.join()

    os.truncate(log.path, 0)
    log.add(QUERY)
    wait_for(lambda: log.error() == "")
    log.add(result("last", {"x": 1}))
    assert log.names("log", "-n1") == ["last"]
    log.stop()
    assert log.value("PRAGMA integrity_check") == "ok"


@pytest.mark.parametrize("suffixes", [["-shm"], ["", "-wal", "-shm"]])
def test_a_reader_says_that_the_log_was_emptied(bus, suffixes):
    log = Log(bus)
    log.add(QUERY, repeat=3000)
    log.stop()
    reader = bus.spawn(*log.command("export"), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    reader.stdout.readline()
    for suffix in suffixes:
        os.truncate(companion(log, suffix), 0)

    assert "emptied while it was being read" in reader.communicate(timeout=30)[1]
    assert reader.returncode == 1


def test_a_folder_is_no_log(bus):
    log = Log(bus, path=bus.folder)
    assert log.add(QUERY) == (0, 0, 1)
    assert "not a regular file" in log.error()


def check_outage(log, cause, mend):
    """The log fails now and works after mend(). Returns the rows written and the results."""
    assert log.add(QUERY, repeat=5000)[2] > 0
    assert cause in log.error()
    assert count_results(log) == sum(log.counts())

    written = log.counts()[0]
    mend()
    wait_for(lambda: log.add(QUERY)[0] > written)
    assert log.error() == ""
    trouble, recovery = (line for line in log.messages() if line)
    assert cause in trouble and "being written again" in recovery
    return written + 1, count_results(log)


def test_a_locked_file(bus):
    log = Log(bus)
    log.add(QUERY)
    with contextlib.closing(sqlite3.connect(log.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert check_outage(log, "locked", other.rollback) == count_rows_and_totals(log)


def test_a_reader_that_never_ends_cannot_grow_the_log_past_its_cap(bus):
    log = Log(bus, "--log-size=2MB")
    log.add(QUERY)
    with contextlib.closing(sqlite3.connect(log.path)) as other:
        other.executescript("BEGIN; SELECT * FROM query_log")

        def mend():
            assert sum(file.stat().st_size for file in log.path.parent.iterdir()) <= 2_000_000
            other.rollback()

        assert check_outage(log, "long transaction", mend) == count_rows_and_totals(log)


def test_a_file_size_limit(bus):
    log = Log(bus)
    log.add(QUERY)
    old = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(log.process.pid, resource.RLIMIT_FSIZE, (10_000, old[1]))

    def mend():
        resource.prlimit(log.process.pid, resource.RLIMIT_FSIZE, old)

    assert check_outage(log, "file size limit", mend) == count_rows_and_totals(log)


def test_a_fault_ends_without_further_results(bus):
    log = Log(bus, "--log-size=2MB")
    log.add(QUERY)
    old = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(log.process.pid, resource.RLIMIT_FSIZE, (250_000, old[1]))

    # Their totals fit under the limit, so nothing is left to try again.
    large = result("q", {"page-faults": 3}, labels={f"{i}": "x" * 1000 for i in range(10)})
    assert log.add(large, repeat=80)[2] > 0
    assert "file size limit" in log.errors.read_text()

    resource.prlimit(log.process.pid, resource.RLIMIT_FSIZE, old)
    wait_for(lambda: log.error() == "" and count_rows_and_totals(log) == (log.counts()[0], 81))
    assert log.value("SELECT count(*) FROM log_info") == 1


UNSHARE = ["unshare", "--mount", *(["--map-current-user", "--keep-caps"] if os.getuid() else [])]


class LogOnSmallDisk(Log):
    def start(self, arguments, errors):
        script = 'mount -t tmpfs -o size=4m none "$0" && exec "$@"'
        command = *UNSHARE, "sh", "-c", script, self.path.parent, PERFQD, *arguments
        process = self.bus.spawn(*command, stderr=errors)
        self.bus.run("gdbus", "wait", "--session", "--timeout=30", NAME)
        return process


def test_a_full_disk(bus):
    if os.getuid() and subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("a small disk needs root or user namespaces")
    (bus.folder / "disk").mkdir()
    log = LogOnSmallDisk(bus, path=bus.folder / "disk/log.db")
    log.add(QUERY)
    disk = Path(f"/proc/{log.process.pid}/root{log.path.parent}")
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(5_000_000))

    expected = check_outage(log, "the disk is full", (disk / "filler").unlink)
    copy = LogFile(bus, shutil.copytree(disk, bus.folder / "copy") / "log.db")
    assert copy.value("PRAGMA integrity_check") == "ok"
    assert count_rows_and_totals(copy) == expected


def test_rows_that_wait_for_the_disk_take_bounded_memory(bus):
    log = Log(bus)
    large = result("q", {"page-faults": 3}, labels={f"{i}": "x" * 1000 for i in range(10)})
    assert log.add(large, repeat=1400) == (1400, 0, 0)

    with contextlib.closing(sqlite3.connect(log.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        log.submit(large, repeat=10_000)
    wait_for(lambda: sum(log.counts()) == count_rows_and_totals(log)[1] == 11_400)

    written, _, failed = log.counts()
    assert failed > 8000 and written == count_rows_and_totals(log)[0]
    status = Path(f"/proc/{log.process.pid}/status").read_text()
    assert SANITIZED or int(status.split("VmHWM:")[1].split()[0]) < 64 * 1024
