"""The top of the page: how good the shipped model is, and whether another would be better."""

from dataclasses import dataclass

import numpy as np

from logitlab.evaluation.estimates import TestIntervals
from logitlab.evaluation.intervals import Interval, judge
from logitlab.evaluation.prepared import Prepared
from logitlab.evaluation.scores import Scores
from logitlab.evaluation.study import Candidate
from logitlab.features.mapping import Mapping
from logitlab.logistic.design import Block
from logitlab.report.wording import SCORE_NAMES, count, quoted, score, with_interval
from logitlab.report.writer import Writer


@dataclass(frozen=True)
class Contest:
    candidates: dict[str, Candidate]
    tests: dict[str, TestIntervals]
    pairs: dict[tuple[int, int], Interval]
    baseline: Candidate
    nested: bool
    shipped: str

    def estimate(self, candidate: Candidate) -> Scores:
        """From rows that had no part in any choice."""
        return candidate.cv if self.nested or not candidate.test else candidate.test

    def change(self, base: str, other: str) -> Interval:
        a, b = (list(self.candidates).index(name) for name in (base, other))
        if a < b:
            return self.pairs[a, b]
        return Interval(-self.pairs[b, a].value, -self.pairs[b, a].high, -self.pairs[b, a].low)


def headline(out: Writer, contest: Contest, prepared: Prepared) -> None:
    assert prepared.schema.roles.target
    model, classes, target = (
        contest.candidates[contest.shipped],
        prepared.classes,
        prepared.schema.roles.target.name,
    )
    found, plain = contest.estimate(model), contest.estimate(contest.baseline)
    task = (
        f"whether “{target}” is “{classes[1]}”"
        if len(classes) == 2
        else f"“{target}”, among {quoted(classes)}"
    )
    how = "nested cross-validation" if contest.shipped != "trained" else "cross-validation"
    test = contest.tests.get(contest.shipped)
    on_test = (
        f"ROC AUC is {with_interval(test.overall['roc_auc'])}, and accuracy "
        f"{with_interval(test.overall['accuracy'])}"
        if test
        else ""
    )
    out.chapter.findings += [
        f"The {contest.shipped} model (λ = {model.lam:g}, {count(model.terms, 'term')}) "
        f"predicts {task}. "
        f"On rows it has not seen, it is right {found.accuracy:.1%} of the time, against "
        f"{plain.accuracy:.1%} for always guessing the commonest class.",
        (
            f"By {how}, its ROC AUC is {score(found.roc_auc)} (0.5 is chance, 1 is perfect) "
            f"and its log loss {score(found.log_loss)}."
            + (
                f" The {prepared.test_rows:,} test rows are too few to rely on alone; there, "
                f"with 95% intervals, {on_test}."
                if test
                else ""
            )
            if contest.nested
            else f"On the {prepared.test_rows:,} test rows, with 95% intervals, {on_test}. For ROC "
            "AUC, 0.5 is chance and 1 is perfect."
        ),
    ]

    if test and np.isnan(test.overall["log_loss"].low):
        out.chapter.findings.append(
            "The test scores have no intervals: their rows are all of one group. Raise "
            "split.test_size."
        )
    if model.thresholds[0] != 0.5:
        out.chapter.findings.append(
            f"It predicts “{classes[1]}” from a probability of {model.thresholds[0]:.3g}, not "
            "0.5, which trades accuracy for one kind of mistake."
        )


def drivers(out: Writer, model: Candidate, mapping: Mapping, sample: Block) -> None:
    """By how much each column's share of the log odds varies over the rows."""
    shares = (
        mapping.by_column(weights[1:, None] * sample.x[1:]).var(axis=1)
        for weights in model.theta[0]
    )
    variation = np.sum(list(shares), axis=0)
    if top := [
        mapping.columns[at] for at in np.argsort(-variation, kind="stable")[:3] if variation[at] > 0
    ]:
        out.chapter.findings.append(f"Its predictions move most with {quoted(top)}.")


def comparison(out: Writer, contest: Contest, least: float) -> None:
    candidates = contest.candidates
    out.metrics(
        {
            name: {each: getattr(contest.estimate(model), each) for each in ("roc_auc", "log_loss")}
            for name, model in candidates.items()
        }
    )
    changes = {
        name: contest.change(contest.shipped, name)
        for name in candidates
        if name != contest.shipped
    }
    better = sorted(
        (name for name in changes if judge(changes[name], least) == "better"),
        key=lambda name: changes[name].value,
    )
    if better:
        best = better[0]
        verdict = (
            f"A change is worth making: set report.model={best} (λ = "
            f"{candidates[best].lam:g}, {count(candidates[best].terms, 'term')}). "
            f"It changes the out-of-fold log loss by {with_interval(changes[best], signed=True)}."
        )
    else:
        verdict = (
            "No change of setting is worth making for a better score: neither the "
            f"{' nor the '.join(changes)} model is clearly better."
        )
        fewer = candidates["selected"].terms
        if (
            "selected" in changes
            and changes["selected"].high < 0.01
            and fewer < candidates[contest.shipped].terms
        ):
            verdict += f" report.model=selected does about as well with {count(fewer, 'term')}."
    out.finding(verdict)
    if contest.shipped == "selected":
        out.chapter.findings.append(
            "The selected model has no odds ratios or p-values: they are invalid after selection."
        )
    out.say(
        "The trained model has the λ that was set, the tuned model has the best λ, and the "
        "selected model also has fewer terms.",
        "The cross-validation is nested: each fold chose its own λ and terms, without its "
        "held-out rows."
        if contest.nested
        else "The scores are from the test rows, which had no part in any choice. The pairs are "
        "compared on the folds that also chose λ and the size, which favours those two a little.",
    )
    header, rows = ["Model", "λ", "Terms", "ROC AUC", "Log loss"], []
    for name, model in candidates.items():
        found, mark = contest.estimate(model), " (shipped)" if name == contest.shipped else ""
        rows.append(
            [
                name + mark,
                f"{model.lam:g}",
                f"{model.terms:,}",
                score(found.roc_auc),
                score(found.log_loss),
            ]
        )
    out.table(
        "The three models, "
        f"{'by nested cross-validation' if contest.nested else 'on the test rows'}",
        header,
        rows,
    )
    out.table(
        "Test scores with 95% intervals",
        ["Model", *SCORE_NAMES.values()],
        (
            [name, *(with_interval(contest.tests[name].overall[each]) for each in SCORE_NAMES)]
            for name in candidates
            if contest.tests
        ),
        folded=contest.nested,
    )
    names = list(candidates)
    out.table(
        "In pairs, on the same out-of-fold predictions",
        ["Change", "Log loss (95% interval)", "Verdict"],
        (
            [f"{names[a]} → {names[b]}", with_interval(change, signed=True), judge(change, least)]
            for (a, b), change in contest.pairs.items()
        ),
    )
