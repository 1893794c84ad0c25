import os
import signal

import pytest

from compiler_core.query import Database

Database.verifies_parts = True

# Otherwise each server and worker that a test starts compiles the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def cache_of_the_tests(tmp_path_factory):
    """No test reads or fills the user's."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("OMP_LSP_NO_CACHE", None)


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    """The folder of the entries, in a cache that only this test uses."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(home := tmp_path_factory.mktemp("cache")))
    return home / "omp-lsp/entries"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a skipped test, unless it needs a GPU")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if not item.get_closest_marker("cuda"):
        _forbid_skip(item.config, report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    _forbid_skip(collector.config, report)
    return report


def _forbid_skip(config, report):
    if report.skipped and not hasattr(report, "wasxfail") and config.getoption("--no-skips"):
        _path, _line, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"--no-skips: {reason}"
