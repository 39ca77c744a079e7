import shutil

import pytest

from dagtest.report import write_report


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a report offline, and requires that it logs no error and asks for nothing but itself."""
    page = browser.new_page(offline=True)
    errors, requests = [], []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "report.html"

    def open_report(report):
        write_report(report, "html", path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert (errors, requests) == ([], [path.as_uri()])
