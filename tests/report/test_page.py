import csv
import io
import shutil

import numpy as np
import pandas as pd
import pytest
from support import QUICK, customers, logitlab

from logitlab.report.figures import canvas

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="session")
def troubled(once):
    """A table with awkward names, a leak, repeated rows and a drift."""

    def fill(folder):
        frame = (
            customers(300).drop(columns="customer").assign(day=range(300), level=np.arange(300) / 7)
        )
        frame = frame.assign(
            Churn=frame.Churn.map({"no": "_no|", "yes": "=1+1"}),
            refund=(frame.Churn == "yes") * 9.5,
        )
        frame = pd.concat([frame, frame[:20].assign(day=999)]).replace({"Köln": SCRIPT})
        frame.rename(columns={"age": r"$\frac$", "income": "=SUM(A1)", "balance": "年龄|x"}).to_csv(
            folder / "t.csv", index=False
        )
        done = logitlab(
            "run",
            "t.csv",
            "--target",
            "Churn",
            "split.time=day",
            "features.splines=true",
            *QUICK,
            cwd=folder,
        )
        (folder / "said.txt").write_text(done.stdout)

    return once("troubled", fill)


@pytest.mark.parametrize(
    "alarm",
    [
        "gives the label away. Knowing “refund”",
        "same rows are in train and test",
        "unlike the training rows",
        "edge of the grid",
    ],
)
def test_alarms_reach_the_terminal_and_the_top_of_the_page(alarm, troubled):
    assert alarm in (troubled / "said.txt").read_text()
    assert alarm.split(".")[0] in (troubled / "reports/report.html").read_text().split("<h3>")[0]


def test_users_text_stays_text(troubled):
    assert "<script" not in (troubled / "reports/report.html").read_text()
    assert "&lt;script&gt;" in (troubled / "reports/report.html").read_text()
    predictions = logitlab("predict", "t.csv", "--explain", cwd=troubled).stdout
    sheets = [predictions, *(path.read_text() for path in (troubled / "reports").glob("*/*.csv"))]
    cells = {cell for sheet in sheets for row in csv.reader(io.StringIO(sheet)) for cell in row}
    assert {"'=1+1", "'=SUM(A1)", "年龄|x"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


def opened(browser, folder, width):
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("dialog", lambda dialog: events.append(dialog.message))
    page.goto(address := (folder / "reports/report.html").as_uri())
    assert [event for event in events if not event.startswith("data:")] == [address]
    return page


def of_all(page, selector, expression):
    values = page.locator(selector).evaluate_all(f"all => all.map(it => {expression})")
    assert values
    return values


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("run", ["troubled", "churn"])
def test_the_page_is_legible_and_leads_to_its_evidence(run, width, browser, request):
    page = opened(browser, request.getfixturevalue(run), width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    clipped = "all => all.filter(box => box.scrollWidth > box.clientWidth + 1).length"
    assert width < 1000 or not page.eval_on_selector_all(".span-1 .scroll", clipped)
    assert min(of_all(page, "body *", "parseFloat(getComputedStyle(it).fontSize)")) >= 11
    scale = min(of_all(page, "img", "it.clientWidth / it.naturalWidth"))
    assert scale * canvas.POINTS / 72 * canvas.DPI >= 11
    assert all(of_all(page, "img", "it.alt"))
    assert all(of_all(page, "a", "!!document.querySelector(it.hash)"))
    assert all(of_all(page, "#findings li, .alarm", "!!it.querySelector('a')"))
    page.evaluate("scrollTo(0, 5000)")
    assert page.locator("nav").bounding_box()["y"] == 0


def test_a_table_keeps_its_header_and_row_names_on_a_phone(browser, churn):
    page = opened(browser, churn, 390)
    page.set_viewport_size({"width": 390, "height": 300})
    moved = of_all(page, ".scroll", "(it.scrollTo(9999, 9999), [it.scrollLeft, it.scrollTop])")
    assert np.max(moved, axis=0).min() > 50
    for cell, side in (("thead th:last-child", "top"), ("tbody tr:last-child th", "left")):
        offset = (
            f"it.querySelector('{cell}').getBoundingClientRect().{side} - "
            f"it.getBoundingClientRect().{side}"
        )
        assert of_all(page, ".scroll", offset) == pytest.approx([0] * len(moved), abs=1)


def test_print_shows_every_table_whole(browser, churn):
    page = opened(browser, churn, 720)
    page.emulate_media(media="print")
    assert all(of_all(page, "tr", "it.checkVisibility()"))
    assert max(of_all(page, ".scroll", "it.scrollHeight - it.clientHeight")) <= 1
    assert max(of_all(page, "table", "it.getBoundingClientRect().right")) <= 720
    assert page.pdf().startswith(b"%PDF")
