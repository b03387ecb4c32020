"""What must hold from the table to the shipped model."""

import re
from math import comb

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from support import customers, logitlab, shell, shipped, worked

from logitlab.analysis.shipped import Shipped
from logitlab.errors import UserError
from logitlab.report.publishing import Publication

QUICK = {"reduce.tsne_rows": 0, "select.trees": 1, "sweep.path_length": 3, "split.folds": 2}


def typed_frame(seed, rows=240):
    """Values that would change if they passed through text. Each column moves the label."""
    random = np.random.default_rng(seed)
    minutes = random.integers(0, 10**6, rows)
    frame = pd.DataFrame(
        {
            "ratio": random.uniform(1, 9, rows).round(3),
            "small": random.integers(-999, 999, rows) / 1e9,
            "count": pd.array(random.choice([0, 1, 2, 1500, None], rows), "Int64"),
            "flag": pd.array(random.choice([True, False, None], rows), "boolean"),
            "code": random.choice(["345.1", "345.10", "007", "7"], rows),
            "word": random.choice(["NA", "None", "AA", "Aa", "1,5"], rows),
            "moment": pd.Timestamp("2020-01-01") + pd.to_timedelta(minutes, "min"),
            "opens": pd.to_datetime(random.integers(0, 1440, rows), unit="m").time,
        }
    )
    score = frame.ratio / 2 + 2e6 * frame.small + 3 * (frame.code == "345.10") + minutes / 3e5
    score += 3 * (frame.word == "Aa") + 2 * frame.flag.isna() + 2 * frame["count"].isna() - 6.5
    return frame.assign(y=random.random(rows) < expit(score))


@pytest.mark.parametrize(("seed", "learn"), [(0, True), (1, True), (2, False)])
def test_a_frame_its_parquet_file_and_its_workbook_give_the_same_model(seed, learn, tmp_path):
    frame = typed_frame(seed)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    ours, *others = (
        shipped(table, "y", {"features.learn": learn})
        for table in (frame, tmp_path / "t.parquet", tmp_path / "t.xlsx")
    )
    assert {"ratio", "small", "code", "word"} <= set(ours.axes)
    for model in others:
        assert (model.columns, model.effects) == (ours.columns, ours.effects)
        assert (model.intercept, model.classes) == (ours.intercept, ours.classes)


def files_of(frame, settings):
    records = worked(frame, "Churn", QUICK | settings).records.values()
    undrawn = [record for record in records if not isinstance(record, Publication)]
    return {name: content for record in undrawn for name, content in record.files().items()}


def numbers_in(content):
    if isinstance(content, dict):
        return numbers_in(list(content.values()))
    if isinstance(content, list | tuple | np.ndarray):
        return [number for item in content for number in numbers_in(item)]
    return [content] if isinstance(content, int | float | np.number) else []


@pytest.mark.parametrize(("seed", "learn"), [(0, True), (1, False)])
def test_the_scale_of_survey_weights_changes_no_result(seed, learn):
    weights = np.random.default_rng(seed).integers(800, 4000, 300)
    settings = {"data.weight": "w", "features.learn": learn, "train.threshold": "f1"}
    ours, *others = (
        files_of(customers(300, seed).assign(w=weights * scale), settings)
        for scale in (1, 1 / weights.sum(), 1e4 / 3)
    )
    compared = [name for name in ours if name.startswith(("metrics/", "tables/", "plots/"))]
    assert {"metrics/train.json", "tables/odds_ratios.csv", "tables/effects.csv"} <= {*compared}
    for files in others:
        for name in compared:
            assert_allclose(numbers_in(files[name]), numbers_in(ours[name]), 1e-4, 1e-6, True, name)


@pytest.mark.parametrize("model", ["features.learn=true", "features.degree=2"])
def test_no_text_of_fewer_than_five_rows_reaches_git(model, tmp_path):
    """Each secret has the letters `qz`, in every place that a table offers, and heavy rows."""
    frame = customers(400).assign(w=1.5, notes=None, site=np.arange(400) % 30)
    frame["customer"] = "qz" + frame.customer
    frame["email"] = [f"qz{row // 3}@example.org" for row in range(400)]
    frame["left_out"] = ["Qz four"] * 4 + ["east", "west"] * 198
    frame["site"] = ["Qz clinic"] * 4 + [f"site {row % 30}" for row in range(396)]
    frame.loc[:7, "notes"] = [f"Told the nurse of qz {row}" for row in range(8)]
    frame.loc[:3, ["city", "Churn", "w", "balance"]] = "Qzville", "yes", 40, 1e5
    frame.loc[4:9, "city"] = ["qz a", "qz b", "QZ B", "Köln.", "NEW YORK", "Köln"]
    title = "Exported by Dr Qz\n"
    (tmp_path / "t.csv").write_text(title + frame.to_csv(index=False), "utf-8")
    settings = [
        *(f"{key}={value}" for key, value in QUICK.items()),
        *("data.weight=w", "data.id=customer", "split.group=site", "data.drop=[left_out]"),
        *("report.by=[city,left_out]", "data.derive={loud: upper(city)}", model),
    ]
    logitlab("run", "t.csv", "--target", "Churn", "--out", "out", *settings, cwd=tmp_path)
    shell("git", "init", "-q", cwd=(out := tmp_path / "out"))
    tracked = shell("git", "ls-files", "--others", "--exclude-standard", cwd=out).stdout.split()
    assert {"reports/model.json", "reports/report.md"} <= set(tracked)
    assert "São Paulo" in (out / "reports/tables/odds_ratios.csv").read_text("utf-8")
    secret = re.compile(r"(?i:qz)|Köln\.\S")
    assert not [name for name in tracked if secret.search((out / name).read_text("utf-8"))]


ROW = np.arange(120)
AWKWARD = {
    "six positives": ({"Churn": np.where(ROW % 20, "no", "yes")}, {}),
    "no positive to test on": ({"Churn": np.where(ROW < 90, ROW % 3 > 0, 0)}, {"split.time": "at"}),
    "weights of 0": ({"at": ROW % 3 / 7}, {"data.weight": "at"}),
    "groups of one": ({}, {"split.group": "at"}),
    "six groups": ({"at": ROW % 6}, {"split.group": "at"}),
    "half the rows at one moment": ({"at": np.maximum(ROW, 60)}, {"split.time": "at"}),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_an_awkward_table_ships_a_model_and_a_page(case):
    columns, settings = AWKWARD[case]
    frame = customers(120).assign(at=ROW).assign(**columns)
    workspace = worked(frame, "Churn", QUICK | {"split.folds": 5} | settings)
    risks = workspace.load(Shipped).model.predict(frame).iloc[:, -1]
    assert risks.between(0.001, 0.999).all()
    assert not re.search(r"\b(nan|inf)\b", workspace.load(Publication).page.text())


def test_a_degree_with_millions_of_terms_is_refused_with_the_count():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 30))).assign(y=ROW[:60] % 2)
    with pytest.raises(UserError, match=f"{comb(39, 9) - 1:,} terms, and the limit .* 50,000"):
        worked(frame, "y", {"features.degree": 9}, until="map-features")


def test_twelve_rows_are_too_few_for_no_stage():
    frame = customers(12).assign(Churn=[0, 1] * 6)
    workspace = worked(frame, "Churn", {"select.trees": 1, "split.folds": 2})
    assert workspace.load(Shipped).model.classes == ["0", "1"]
