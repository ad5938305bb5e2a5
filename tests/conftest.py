import os

import pytest

pytest_plugins = ["tests.backends"]


def pytest_sessionfinish(session):
    """CI installs every server and extra, so there a skip means that something is broken."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        reporter.write_line("\nCI allows no skipped test", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
