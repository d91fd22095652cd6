"""In CI, an oracle that is not installed must fail its tests, or nobody would notice."""

import os

import pytest


def _refuse_skip(report):
    lacks_package = report.skipped and "could not import" in str(report.longrepr)
    if lacks_package and os.environ.get("SPACY_MAXENT_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", report.longrepr[-1]
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))
