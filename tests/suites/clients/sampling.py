"""A pytest plug-in that runs a sample of a long suite, and requires that enough tests pass.

dpctl's and dpnp's tests skip themselves when they find no device, so a run with no failure proves
little by itself.
"""

from itertools import groupby

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--every", type=int, default=1, help="run one test in this many of each file")
    parser.addoption("--at-least", type=int, default=1, help="fail unless this many tests pass")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    files = [list(tests) for _, tests in groupby(items, lambda item: item.path)]
    items[:] = [test for tests in files for test in tests[:: config.option.every]]


def pytest_sessionfinish(session: pytest.Session) -> None:
    reporter = session.config.pluginmanager.getplugin("terminalreporter")
    passed, wanted = len(reporter.stats.get("passed", [])), session.config.option.at_least
    if passed < wanted:
        reporter.write_line(f"\nOnly {passed} tests passed, and {wanted} must.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
