"""Hides secrets in all that pytest reports: on the screen, in JUnit files and to other plugins."""

import warnings
from collections.abc import Generator
from typing import Any

import pytest

from dagtest.model.settings import Settings
from dagtest.report.masking import MASKER

_NAME = "dagtest-masking"


def mask_reports(config: pytest.Config, settings: Settings) -> None:
    MASKER.add_environments(settings.environments)
    if not config.pluginmanager.has_plugin(_NAME):
        config.pluginmanager.register(ReportMasking(), _NAME)


class ReportMasking:
    """Its hooks are the outermost, so they see what other plugins add."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        return _masked((yield))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, Any]:
        return _masked((yield))

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        text = str(warning_message.message)
        if (masked := MASKER.mask(text)) != text:
            warning_message.message = masked


def _masked(report: pytest.TestReport | pytest.CollectReport) -> Any:
    for name in ("longrepr", "sections", "user_properties", "wasxfail", "dagtest"):
        if value := getattr(report, name, None):
            setattr(report, name, MASKER.mask_all(value))
    return report
