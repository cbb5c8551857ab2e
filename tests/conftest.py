"""With CI=true a skip is a failure, so that a missing tool cannot hide the tests that need it."""

import os
from uuid import uuid4

import pytest

from transpile.verify import sandbox
from transpile.verify.results import SandboxUnavailable


@pytest.fixture(autouse=True)
def cache_home(tmp_path_factory, monkeypatch):
    """No test sees the user's lint cache, or another test's."""
    folder = tmp_path_factory.getbasetemp() / "caches" / uuid4().hex
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder


@pytest.fixture
def sandboxed():
    try:
        sandbox.require()
    except SandboxUnavailable as error:
        pytest.skip(str(error))


def fail_if_skipped(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"{reason}\nNo test may be skipped in CI; scripts/setup installs tools."
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
