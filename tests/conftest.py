import itertools
import os

import esper
import pytest

_worlds = itertools.count()


@pytest.fixture(autouse=True)
def fresh_world():
    before = set(esper.list_worlds())
    esper.switch_world(f"test {next(_worlds)}")
    yield
    esper.switch_world("default")
    for world in set(esper.list_worlds()) - before:
        esper.delete_world(world)


@pytest.fixture(params=[20, 60, 240], ids="{}Hz".format)
def dt(request):
    return 1 / request.param


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs all that the window tests need, so there a skip means that something broke."""
    report = yield
    if report.skipped and os.environ.get("ECSFLOCK_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, but nothing may be skipped here: {report.longrepr}"
    return report
