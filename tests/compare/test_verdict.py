"""The verdict's error rates, and its intervals."""

import runpy

import numpy as np
import pytest
from support import ROOT

from logitlab.compare.verdict import Pair, judged, paired, weighed
from logitlab.scoring.intervals import Interval
from logitlab.scoring.scores import Scored, predicted

rates = runpy.run_path(str(ROOT / "benchmarks/verdicts.py"))["rates"]


def test_equally_good_models_are_seldom_called_different():
    _, with_folds = rates("a column for one as good", 500, 400)
    assert 0.02 < with_folds < 0.07


def test_the_folds_catch_more_of_the_worse_models():
    alone, with_folds = rates("a fair column dropped", 1000, 80)
    assert alone < 0.45 and with_folds > 0.65


def test_groups_of_one_give_the_ungrouped_interval():
    random, rows = np.random.default_rng(0), 60_000
    truth = random.normal(size=(1, rows))
    label = (random.logistic(size=rows) < truth[0]).astype(int)
    raws = truth, truth + random.normal(0, 0.3, rows)
    before, after = (np.logaddexp(0, raw[0]) - label * raw[0] for raw in raws)
    for group in (None, np.arange(rows, dtype=np.uint64)):
        base, other = (Scored(raw, predicted(raw), label, np.ones(rows), group) for raw in raws)
        change = paired(base, other, np.arange(rows), 0, ["log_loss"])["log_loss"].difference
        expected = 2 * 1.96 * (after - before).std() / np.sqrt(rows)
        assert change.high - change.low == pytest.approx(expected, rel=0.12)


def around(value, reach):
    return Interval(value, value - reach, value + reach)


@pytest.mark.parametrize(
    ("name", "test", "folds", "verdict"),
    [
        ("log_loss", around(0.02, 0.04), around(0.04, 0.02), "worse"),
        ("roc_auc", around(0.02, 0.04), around(0.04, 0.02), "better"),
        ("log_loss", around(1e-4, 1e-5), None, "indistinguishable"),  # sure, but slight
        ("log_loss", around(0.001, 0.04), around(-0.04, 0.02), "indistinguishable"),
        ("log_loss", around(0.05, 0.02), around(-0.04, 0.01), "worse"),  # of another kind
    ],
)
def test_the_folds_add_to_the_test_rows_but_never_overrule_them(name, test, folds, verdict):
    pair = Pair(0.5, 0.5 + test.value, test)
    assert judged(name, weighed(name, pair, 100, folds, 400), pair, 0.001) == verdict
