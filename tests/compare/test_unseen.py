"""No row that a diff scores was trained on, whatever happened to the table and the settings."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from numpy.testing import assert_allclose
from scipy.special import expit
from support import customers, worked

from logitlab.analysis.shipped import Shipped
from logitlab.compare.sides import Tables, proved
from logitlab.compare.unseen import refuse_other_splits, unseen_rows
from logitlab.errors import UserError
from logitlab.runner.project import Project

QUICK = {"reduce.tsne_rows": 0, "select.trees": 1, "sweep.path_length": 3, "features.learn": False}
INPUTS = ["age", "income", "balance", "city", "member"]


def cases(rows=1300, seed=0):
    """The index tells the cases apart, and is never written."""
    random = np.random.default_rng(seed)
    return customers(rows, seed).assign(
        household=[f"H{number}" for number in random.integers(0, rows // 3, rows)],
        day=np.arange(rows) // 4,
        w=random.uniform(0.5, 2, rows).round(2),
    )


def trained(frame, settings, path):
    """The side, and the cases that the pipeline itself trained on."""
    frame.to_csv(path, index=False)
    settings = QUICK | {"split.folds": 2, "data.keep": INPUTS} | settings
    workspace = worked(path, "Churn", settings)
    batches = workspace.dataset.rows_in(lambda segment: segment >= 0).each()
    seen = frame.index[np.concatenate([batch.row for batch in batches])]
    reading = Project.packaged().settings(
        settings | {"dataset": "custom", "data.path": str(path), "data.target": "Churn"}
    )
    model = workspace.load(Shipped).model
    return lambda tables: proved(path.stem, model, tables.open(reading, str(path))), seen, model


def scored_cases(before, then, after, now, folder):
    """Raises if there are none. Holds them to what each model did, and says of its own table."""
    is_same = before.equals(after)
    base, base_seen, base_model = trained(before, then, folder / "base.csv")
    other, other_seen, other_model = trained(
        after, now, folder / f"{'base' if is_same else 'b'}.csv"
    )
    refuse_other_splits(base_model, other_model)
    tables = Tables(folder)
    unseen = unseen_rows(base(tables), other(tables))
    scored, seen = after.iloc[unseen.rows], base_seen.union(other_seen)
    assert scored.index.intersection(seen).empty
    both = pd.concat([before, after])
    if "split.group" in now:
        assert not set(scored.household) & set(both.household[seen])
    if "split.time" in now:
        assert scored.day.min() > both.day[seen].max()
    positive = f"probability_{other_model.classes[1]}"
    as_known = both[~both.index.duplicated()].loc[scored.index]
    if not set(scored.index) - set(before.index) or "data.id" not in then:
        assert_allclose(expit(unseen.base.raw[0]), base_model.predict(as_known)[positive], 1e-9)
    assert_allclose(expit(unseen.other.raw[0]), other_model.predict(scored)[positive], 1e-9)
    assert list(np.array(other_model.classes)[unseen.other.label]) == list(scored.Churn)
    return scored.index


EDITS = {
    "none": lambda old, new, random: old,
    "appended": lambda old, new, random: pd.concat([old, new]),
    "prepended": lambda old, new, random: pd.concat([new, old]),
    "shuffled": lambda old, new, random: pd.concat([old, new]).sample(frac=1, random_state=random),
    "thinned": lambda old, new, random: old[random.random(len(old)) < 0.9],
    "window": lambda old, new, random: pd.concat([old[200:], new]),
    "units": lambda old, new, random: pd.concat([old, new]).eval("income = income / 12"),
    "mended": lambda old, new, random: pd.concat(
        [old.assign(age=old.age + (random.random(len(old)) < 0.03)), new]
    ),
    "new ids": lambda old, new, random: pd.concat([old, new]).assign(
        customer=lambda frame: frame.customer + "x"
    ),
}
CHOICES = {
    "data.positive": ["no", "yes"],
    "data.where": ["age >= 25", "balance < 900"],
    "data.weight": ["w"],
    "data.derive": [{"income": "ln(income)"}],
    "split.test_size": [0.3, 0.5],
    "split.folds": [3],
}


def random_change(seed):
    random = np.random.default_rng(seed)

    def some(choices, chance):
        return {
            key: values[random.integers(len(values))]
            for key, values in choices.items()
            if random.random() < chance
        }

    split = [{}, {}, {"split.group": "household"}, {"split.time": "day"}][random.integers(4)]
    split |= {"seed": int(random.integers(1000))} | some({"data.id": ["customer"]}, 0.5)
    everyone, edit = cases(seed=seed), list(EDITS.values())[seed % len(EDITS)]
    old, new = everyone[:1000], everyone[1000:]
    then, now = (split | some(CHOICES, 0.3) | some({"data.id": ["customer"]}, 0.1) for _ in "ab")
    return old, then, edit(old, new, random), now


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_scored_row_was_trained_on_over_random_settings_and_splits(tmp_path):
    verdicts = 0
    for seed in range(27):
        try:
            verdicts += len(scored_cases(*random_change(seed), tmp_path)) > 0
        except UserError as error:
            assert "can be shown to be new" in str(error), seed
    assert verdicts >= 20


def test_appended_rows_without_an_id_are_scored_with_the_old_ones_that_both_held_out(tmp_path):
    everyone = cases()
    scored = scored_cases(everyone[:1000], {}, everyone, {}, tmp_path)
    assert 25 < (scored < 1000).sum() < 60 and 40 < (scored >= 1000).sum() < 80


def test_every_column_may_be_rewritten_in_place(tmp_path):
    before = cases(400)[["income", "balance", "Churn"]]
    after = before.assign(income=before.income / 7, balance=before.balance / 7 + 0.01)
    settings = {"data.keep": ["income", "balance"]}
    assert len(scored_cases(before, settings, after, settings, tmp_path)) == 80


def test_cases_are_known_again_under_new_ids(tmp_path):
    before, by_id = cases(), {"data.id": "customer"}
    after = before.assign(customer=before.customer + "x")
    assert len(scored_cases(before, by_id, after, by_id, tmp_path)) >= 30


def test_copies_of_a_training_row_are_not_scored(tmp_path):
    before = cases(900)
    after = pd.concat([before, before[:400].assign(customer=lambda frame: frame.customer + "b")])
    assert len(scored_cases(before, {}, after, {}, tmp_path)) >= 30


FRAME, BY_ID = cases(500), {"data.id": "customer"}
CODED = {"data.keep": ["city", "member"]} | BY_ID


@pytest.mark.parametrize(
    ("after", "then", "now", "cause"),
    [
        (FRAME, {}, {"seed": 5}, "the seed differs"),
        (FRAME, {"split.test_size": 0}, {}, "no test rows in base"),
        (FRAME, {}, {"split.group": "household"}, "differ in split.group"),
        (FRAME.assign(Churn=np.where(FRAME.age > 40, "yes", "no")), BY_ID, BY_ID, "new meaning"),
        (FRAME.assign(Churn=FRAME.city), {}, {}, "The target differs"),
        (FRAME, {"data.where": "age < 40"}, {"data.where": "age > 40"}, "data.where differs"),
        (
            cases(1000)[500:].eval("income = income / 12"),
            BY_ID,
            BY_ID,
            "“income” may mean something else",
        ),
        (FRAME.assign(customer=FRAME.customer + "x"), CODED, CODED, "can be shown to be new"),
    ],
)
def test_the_cause_is_named_where_no_rows_can_serve(after, then, now, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        scored_cases(FRAME, then, after, now, tmp_path)


def test_a_model_must_have_its_checksum_and_its_score(tmp_path):
    side, _, model = trained(FRAME, {}, tmp_path / "base.csv")
    source, training = side(Tables(tmp_path)).reading.source, model.training
    for forged in (
        replace(training, seed=1),
        replace(training, test_checksum="0" * 16),
        replace(training, test={"log_loss": training.test["log_loss"] * 1.001}),
    ):
        with pytest.raises(UserError, match="cannot be told"):
            proved("base", replace(model, training=forged), source)
