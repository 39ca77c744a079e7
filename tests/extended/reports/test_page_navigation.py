"""Finding one's way round the HTML page: by keyboard, with Back, from an old address, and on a phone."""

import pytest
from support.reports import check_report, dag, finding, hostile_report, run_report, task

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def many(open_page):
    """120 DAGs of three tasks, each with a finding."""
    dags = [dag(f"d{n}", task("first"), task(f"step_{n}_x", "first"), task("last", f"step_{n}_x")) for n in range(120)]
    findings = [finding(dag=each.dag_id, task="first", path=each.path) for each in dags]
    return open_page(check_report(*dags, findings=findings))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_task_is_a_few_keys_away_and_the_focus_is_never_lost(many):
    focused = many.locator(":focus")
    press(many, "Tab", "Tab", "Enter")
    expect(many.locator(".tabs [aria-current]:focus")).to_contain_text("DAGs")
    press(many, "/", "ArrowDown", "End", "Enter")
    expect(many.locator("main > header h2")).to_have_text("d119")
    expect(focused).to_contain_text("d119")
    press(many, "Tab")
    expect(focused.locator(".label")).to_have_text("first")
    press(many, "ArrowRight", "Enter")
    expect(many.locator("#task h2")).to_have_text("step_119_x")
    expect(focused.locator(".label")).to_have_text("step_119_x")


def test_search_finds_tasks_and_files(many):
    many.click(".tabs >> text=DAGs")
    many.fill("aside input", "dags/d77.py")
    expect(many.locator("aside .rows a")).to_have_count(1)
    many.fill("aside input", "step_93_")
    press(many, "Enter")
    expect(many.locator("#task h2")).to_have_text("step_93_x")


def test_back_returns_to_the_same_place_in_the_findings(many):
    link = many.locator("text=Show in the graph").nth(80)
    link.scroll_into_view_if_needed()
    before = link.bounding_box()
    link.click()
    expect(many.locator(".node:focus .label")).to_have_text("first")
    many.go_back()
    expect(link).to_be_focused()
    assert link.bounding_box() == before


@pytest.mark.parametrize(
    "address",
    [
        "view=dags&dag=gone",
        "view=dags&dag=a&task=gone",
        "view=dags&dag=a&run=gone",
        "view=dags&dag=a&env=gone",
        "view=dags&file=gone",
        "view=lineage&table=gone",
        "view=gone",
    ],
)
def test_a_stale_address_says_so_and_shows_nothing_else(open_page, address):
    page = open_page(run_report())
    page.evaluate("address => location.hash = address", address)
    expect(page.get_by_role("alert")).to_contain_text("gone")
    expect(page.locator(".node, #task, #table")).to_have_count(0)


@pytest.mark.parametrize("report", [run_report, hostile_report])
def test_nothing_overflows_on_a_phone(open_page, report):
    page = open_page(report())
    page.set_viewport_size({"width": 390, "height": 800})
    for tab in ("Findings", "DAGs", "Lineage", "Not checked"):
        page.click(f".tabs >> text={tab}")
        expect(page.locator(".tabs [aria-current]")).to_contain_text(tab)
        assert page.eval_on_selector_all("html, main", "all => all.map(e => e.scrollWidth)") == [390, 390], tab
