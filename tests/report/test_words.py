"""The page says what the records say."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import QUICK_SETTINGS, customers, synthetic, worked

from logitlab.analysis.selected import Selected
from logitlab.analysis.shipped import Shipped
from logitlab.analysis.training import Trained
from logitlab.report import wording
from logitlab.report.content import Table
from logitlab.report.figures.canvas import Canvas
from logitlab.report.figures.style import shortened
from logitlab.report.publishing import Publication
from logitlab.scoring.intervals import Interval


def page_of(table, target="Churn", **settings):
    dotted = {key.replace("__", "."): value for key, value in settings.items()}
    workspace = worked(table, target, QUICK_SETTINGS | dotted)
    return workspace.load(Publication).page, workspace


@cache
def healthy():
    return page_of(customers(1500, seed=1))


def table_on(page, caption):
    blocks = (block for chapter in page.chapters for block in chapter.blocks)
    table = next(block for block in blocks if isinstance(block, Table) and caption in block.caption)
    return pd.DataFrame(table.rows, columns=table.header).set_index(table.header[0])


def drawn(page, file, place=0):
    draw, arguments = (
        next(picture for picture in page.pictures if file in picture.file)
        .panels[place]
        .drawing.args
    )
    draw(canvas := Canvas(), *arguments)
    return canvas.figure.axes[0]


def test_the_findings_give_the_records_numbers():
    page, workspace = healthy()
    shipped, text = workspace.load(Shipped), page.text()
    test, age = shipped.contender.test, shipped.effects[0].contrast
    auc = test.overall["roc_auc"]
    assert (
        f"300 test rows its ROC AUC is {auc.value:.3f} (95% interval {auc.low:.3f} to "
        f"{auc.high:.3f})" in text
    )
    assert (
        f"finds {test.scores.recall[1]:.0%} of the true cases (recall). "
        f"{test.scores.precision[1]:.0%} of" in text
    )
    sentence = re.search(
        r"“age”: the higher, the likelier “Churn=yes”. The odds are (\d+) times as high at (\d+) "
        r"as at (\d+)",
        text,
    )
    assert list(map(float, sentence.groups())) == pytest.approx(
        [np.exp(age.log_odds.value), age.high, age.low], rel=0.05
    )
    assert "as high for “Köln” as for" in text
    assert not page.alerts and "worth making" not in text
    for findings in page.findings.values():
        assert all(wording.markdown(finding.text) in page.markdown() for finding in findings)


def test_the_tables_give_the_records_numbers():
    page, workspace = healthy()
    shipped, odds = workspace.load(Shipped), workspace.load(Trained).odds
    candidate, tradeoffs = shipped.contender.candidate, shipped.out_of_fold.tradeoffs
    line = table_on(page, "Scores of the trained model").loc["Log loss"]
    assert [line["Training rows"], line["Cross-validated"]] == [
        f"{side.log_loss:.3f}" for side in (candidate.train, candidate.cv)
    ]
    line = table_on(page, "each threshold").loc["0.30"]
    assert [line.Recall, line.Precision] == [
        wording.percent(rate[29])
        for rate in (tradeoffs.by_threshold.recall, tradeoffs.by_threshold.precision)
    ]
    line = table_on(page, "Gains and lift").loc["20%"]
    assert line["Found (recall)"] == wording.percent(tradeoffs.by_share.recall[19])
    age = next(ratio for ratio in odds.ratios if ratio.term == "age")
    ratios = table_on(page, "Odds ratios of “yes” against “no”")
    assert ratios.loc["age, per 10"].Adjusted.startswith(
        f"{np.exp(10 * age.value):.2f} ({np.exp(10 * age.low):.2f} to"
    )
    assert ratios.loc["age, per 10"].Crude.startswith(f"{np.exp(10 * age.crude[0]):.2f} (")
    assert ratios.loc["Köln"].Adjusted == "reference"
    assert 10 * age.value in drawn(page, "odds_ratios").lines[1].get_xdata()


def test_curves_and_levels_are_drawn_the_right_way_up():
    page, workspace = healthy()
    names = [view.name for view in workspace.load(Shipped).effects]
    axes = drawn(page, "train/effects", names.index("age"))
    (x, y), (_, rates) = (line.get_data() for line in axes.lines[:2])
    assert (y[-1] - y[0]) / (x[-1] - x[0]) == pytest.approx(1 / 14, rel=0.2)
    assert rates[-1] > 1 > -1 > rates[0] and not axes.yaxis_inverted()
    assert [f"×{np.exp(tick):.3g}" for tick in axes.get_yticks()] == [
        label.get_text() for label in axes.get_yticklabels()
    ]
    axes = drawn(page, "train/effects", names.index("city"))
    assert axes.texts[0].get_text() == "Köln" and axes.lines[1].get_xdata()[0] > 0.3
    roc = drawn(page, "train/roc").lines[0]
    assert np.trapezoid(roc.get_ydata(), roc.get_xdata()) == pytest.approx(
        workspace.load(Shipped).out_of_fold.scores.roc_auc, abs=0.005
    )


def test_a_rare_event_with_costs_is_not_judged_by_accuracy():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=2000)})
    table["y"] = 1 * (random.random(2000) < expit(1.2 * table.x - 3))
    page, workspace = page_of(table, "y", train__false_negative_cost=9)
    text, costs = page.text(), workspace.load(Shipped).costs
    assert "of the time" not in text and "highest probability hold" in text
    assert f"its mistakes cost {costs.model:.3g} for each row" in text
    assert (
        "Set train.threshold=cost: near a probability of 0.1, the cost for each row falls from "
        f"{costs.model:.3g} to {costs.at_implied:.3g}" in text
    )
    assert (
        "Set train.threshold=cost"
        not in page_of(table, "y", train__false_negative_cost=9, train__threshold="cost")[0].text()
    )


def test_noise_raises_alarms_whose_remedies_agree_with_the_advice():
    noise = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(100, 200)))
        .add_prefix("x")
        .assign(y=[0, 1] * 50)
    )
    page, workspace = page_of(noise, "y", features__learn=False)
    kinds = {alarm.kind for alarm in workspace.load(Shipped).alarms}
    assert {"no skill", "overfitting", "few events"} <= kinds
    assert set(re.findall(r"report\.model=(\w+)", page.text())) == {
        workspace.load(Shipped).contest.advice.change.other
    }
    page, _ = page_of(noise.iloc[:, -3:], "y")
    assert "no better than the baseline" in page.text() and "report.model=tuned" not in page.text()


def test_what_to_check_names_the_column_and_the_remedy_but_no_rare_text():
    table = customers(400).rename(columns={"customer": "note"})
    table["record_id"] = np.arange(400) // 2
    table.loc[:15, "age"], table.loc[20, "income"], table.loc[21, "city"] = -999, 87654321, "Köln."
    page, _ = page_of(table)
    text = page.markdown()
    assert "is -999 in" in text and r"data.missing={age:\[-999\]}" in text
    assert "split.group=record_id" in text and "“income” has a value far from" in text
    assert "rare levels of “city”" in text
    assert "87654321" not in text and "Köln." not in text
    assert table_on(page, "Spellings").loc["city"]["Other spellings"] == "“Köln.”"
    assert set(table_on(page, "each column").index) == set(table)


def test_a_lesson_comes_first_and_a_stand_in_is_called_one():
    page, _ = page_of(None, None, dataset="breast_cancer", train__lambda=0)
    assert [chapter.anchor for chapter in page.chapters][:2] == ["fit", "penalty"]
    assert [chapter.anchor for chapter in healthy()[0].chapters][:4] == [
        "drivers",
        "cutting",
        "trust",
        "paper",
    ]
    assert "stands in for λ = 0" in page.text()
    assert "0 (stand-in)" in table_on(page, "listed λ").index


def test_a_table_without_labels_has_no_model():
    page, _ = page_of(customers(100).drop(columns="Churn"), None, data__id="customer")
    assert page.title.startswith("The shape of") and "principal components hold" in page.text()
    assert any(text.get_text().startswith("C-") for text in drawn(page, "tsne").texts)


def test_numbers_and_labels_keep_their_meaning():
    assert wording.with_interval(Interval(-1e-6, -2e-6, 1e-6), signed=True) == "under 0.0001"
    assert [wording.percent(share) for share in (0.0004, 0.031, 0.5, 0.996)] == [
        "0.040%",
        "3.1%",
        "50%",
        "99.6%",
    ]
    assert shortened(["OnlineSecurity=No internet service"], 26) == ["OnlineS…=No internet serv…"]
    assert (
        len(set(shortened(["temperature at the first visit", "temperature at the last visit"], 16)))
        == 2
    )
    assert (
        wording.markdown("a|b <i> $x$ @all a_b _c") == r"a\|b &lt;i&gt; \$x\$ @&#8203;all a_b \_c"
    )
    assert Canvas.legible(["\U000f0000"], 20) == [r"\uf0000"]


def test_too_little_penalty_overfits_and_too_much_is_timid():
    table, label = synthetic(rows=300, terms=60, seed=2, strength=1.5)
    table = pd.DataFrame(table).add_prefix("x").assign(y=label)
    lambdas = {"features__learn": False, "sweep__lambdas": [0.01, 30, 3000]}
    loose, _ = page_of(table, "y", train__lambda=0.01, **lambdas)
    tight, _ = page_of(table, "y", train__lambda=3000, **lambdas)
    assert table_on(loose, "listed λ").iloc[:, -1].tolist() == ["overfits", "good", "underfits"]
    assert "too extreme" in loose.text() and "too timid" not in loose.text()
    assert "too timid" in tight.text() and "too extreme" not in tight.text()


def test_accuracy_stands_beside_that_of_the_commonest_class():
    page, workspace = healthy()
    rows = workspace.load(Shipped).honest.confusion
    assert (
        f"right {np.trace(rows) / 300:.1%} of the time, against {max(rows.sum(axis=1)) / 300:.1%}"
        in page.text()
    )


def test_the_true_drivers_are_kept_in_every_fold():
    selected = healthy()[1].load(Selected)
    assert {"age", "balance"} <= set(selected.steady) <= set(selected.kept_names)
    assert not {"income", "member"} & set(selected.kept_names)
