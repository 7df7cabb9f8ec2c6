"""What fails any test, whatever it asserts: hanging, and a sanitizer's report."""

import os
import signal
from contextlib import contextmanager

import pytest

# A sanitizer takes memory of its own, so bounds on memory hold only without one.
SANITIZED = "PERFQ_SANITIZED" in os.environ


@contextmanager
def deadline(seconds):
    """Bounds every wait in the block, such as a read from a process that says nothing."""

    def give_up(*_):
        pytest.fail(f"still waiting after {seconds:g} s")

    handler = signal.signal(signal.SIGALRM, give_up)
    # It repeats, since cleaning up may wait too.
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *timer)


def send_reports_to(folder):
    """Tests hide or expect a program's messages and exit status, so a report there is missed."""
    folder.chmod(0o1777)
    for name in "ASAN_OPTIONS", "UBSAN_OPTIONS":
        os.environ[name] = f"{os.environ.get(name, '')}:log_path={folder}/report:log_exe_name=1"


def take_reports(folder):
    """Returns the text of those that are new."""
    text = ""
    for report in sorted(folder.iterdir()):
        text += f"{report.name}:\n{report.read_text(errors='replace')}"
        report.unlink()
    return text
