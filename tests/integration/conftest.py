"""Reports pytest's outcomes to meson as TAP, and offers the shared fixtures."""

import sys

import pytest
from client import Client
from harness import Bus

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
