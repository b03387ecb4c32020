import csv
import io
import shutil

import numpy as np
import pandas as pd
import pytest
from support import QUICK, customers, logitlab, table_of

from logitlab.report.figures import style
from logitlab.report.wording import markdown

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
    assert (
        alarm.split(".")[0]
        in (troubled / "reports/report.html").read_text().split('id="findings"')[0]
    )


def test_noise_raises_the_other_alarms(tmp_path):
    noise = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(100, 200)))
        .add_prefix("x")
        .assign(y=[0, 1] * 50)
    )
    noise.to_csv(tmp_path / "t.csv", index=False)
    said = logitlab("run", "t.csv", "--target", "y", *QUICK, cwd=tmp_path).stdout
    assert all(
        alarm in said
        for alarm in ("no better than the baseline", "overfitting", "too few events per term")
    )
    assert (
        table_of(tmp_path, "odds_ratios", "term")
        .method.str.startswith("withheld: the rarest class")
        .all()
    )


def test_users_text_stays_text(troubled):
    assert "<script" not in (troubled / "reports/report.html").read_text()
    assert "&lt;script&gt;" in (troubled / "reports/report.html").read_text()
    predictions = logitlab("predict", "t.csv", "--explain", cwd=troubled).stdout
    sheets = [predictions, *(path.read_text() for path in (troubled / "reports").glob("*/*.csv"))]
    cells = {cell for sheet in sheets for row in csv.reader(io.StringIO(sheet)) for cell in row}
    assert {"'=1+1", "'=SUM(A1)", "年龄|x"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]
    assert markdown("a|b <i> $x$ @all a_b _c") == r"a\|b &lt;i&gt; \$x\$ @&#8203;all a_b \_c"
    assert style.legible("\U000f0000") == r"\uf0000"


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_in_a_browser(troubled, reproduced):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for folder, width in ((troubled, 360), (reproduced, 360), (reproduced, 1280)):
            page, events = browser.new_page(viewport={"width": width, "height": 800}), []
            page.on("request", lambda request, events=events: events.append(request.url))
            page.on("dialog", lambda dialog, events=events: events.append(dialog.message))
            page.goto(address := (folder / "reports/report.html").as_uri())
            assert [event for event in events if not event.startswith("data:")] == [address]
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(
                "[...document.images].filter(i => i.naturalWidth && i.alt).length"
            ) == len(list(folder.glob("reports/figures/*/*.png")))
            assert (
                page.evaluate(
                    "[...document.querySelectorAll('nav a')].filter(a => "
                    "document.querySelector(a.hash)).length"
                )
                == 7
            )
        assert page.pdf().startswith(b"%PDF")
