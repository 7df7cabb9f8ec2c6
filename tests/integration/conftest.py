"""Reports pytest's outcomes to meson as TAP, and offers the shared fixtures."""

import os
import sys
import tempfile
from pathlib import Path

import pytest
from client import Client
from guards import deadline, send_reports_to, take_reports
from harness import Bus

# A long stress run comes on top.
TEST_SECONDS = 240 + float(os.environ.get("PERFQ_STRESS_SECONDS") or 0)

reported = 0


def report_line(report):
    global reported
    reported += 1
    line = f"{'not ok' if report.failed else 'ok'} {reported} {report.nodeid.replace('#', '')}"
    if report.skipped:
        line += f" # SKIP {report.longrepr[2].removeprefix('Skipped: ')}"
    print(line, file=sys.__stdout__, flush=True)
    if report.failed:
        print(report.longreprtext, report.capstdout, report.capstderr, file=sys.__stderr__)


@pytest.hookimpl(trylast=True)
def pytest_configure(config):
    config.pluginmanager.unregister(name="terminalreporter")


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        report_line(report)


def pytest_collectreport(report):
    if not report.passed:
        report_line(report)


def pytest_sessionfinish():
    print(f"1..{reported}", file=sys.__stdout__)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol():
    with deadline(TEST_SECONDS):
        yield


@pytest.fixture(scope="session")
def reports():
    """The sanitizers' folder. It is not under pytest's own, which other users cannot enter."""
    with tempfile.TemporaryDirectory() as folder:
        send_reports_to(Path(folder))
        yield Path(folder)


@pytest.fixture(autouse=True)
def no_reports(reports):
    """Being automatic, it ends after `bus`, and so after the programs' leak checks."""
    yield
    if text := take_reports(reports):
        pytest.fail(text, pytrace=False)


@pytest.fixture
def bus(tmp_path):
    with Bus(tmp_path) as private:
        yield private


@pytest.fixture
def perfqd(bus):
    """The service's process, on `bus`."""
    return bus.start_perfqd()


@pytest.fixture
def client(bus, perfqd):
    return Client(bus)
