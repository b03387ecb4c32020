"""How good the shipped model is, by measures that suit the case, and whether to change a
setting."""

from collections.abc import Iterator

import numpy as np

from logitlab.analysis.results import Results
from logitlab.analysis.shipped import Shipped
from logitlab.report.content import Finding
from logitlab.report.wording import count, number, outcome, percent, quoted, score, with_interval
from logitlab.scoring.intervals import Interval


def how_good(results: Results, shipped: Shipped) -> Iterator[Finding]:
    model, contender = shipped.model, shipped.contender
    task = f"whether “{model.target}” is “{model.classes[1]}”"
    if len(model.classes) > 2:
        task = f"“{model.target}”, among {quoted(model.classes)}"
    which = f"The {model.kind} model (λ = {model.lam:g}, {count(contender.size, results.unit)})"
    yield Finding(f"{which} predicts {task}. {_estimate(results, shipped)}", "scores")
    if len(model.classes) > 2:
        yield Finding(_accuracy(shipped) + _weakest_class(shipped), "scores")
        return
    if costs := shipped.costs:
        yield Finding(
            f"At the costs that were set, its mistakes cost {number(costs.model)} for each row "
            f"(out of fold), against {number(costs.flagging_none)} for flagging no row and "
            f"{number(costs.flagging_all)} for flagging all.",
            "thresholds",
        )
    yield Finding(_decisions(shipped), "thresholds")
    top = shipped.out_of_fold.tradeoffs.by_share.taken(np.array(9))
    if shipped.is_rare and results.prepared.train_rows >= 100 and top.lift > 1.05:
        yield Finding(
            f"The 10% of the rows with the highest probability hold {percent(float(top.recall))} "
            f"of the true cases, {float(top.lift):.1f} times as many as a random pick would (out "
            "of fold).",
            "cutting",
        )


def _estimate(results: Results, shipped: Shipped) -> str:
    contest, test, rows = shipped.contest, shipped.contender.test, results.prepared.test_rows
    honest = contest.estimate(contest.shipped)
    scale = "where 0.5 is chance and 1 is perfect"
    if test and not contest.nested:
        return (
            f"On the {rows:,} test rows its ROC AUC is {_with_95(test.overall['roc_auc'])}, "
            f"{scale}, and its log loss is {score(honest.log_loss)}."
        )
    how = "cross-validation" if contest.shipped == "trained" else "nested cross-validation"
    text = (
        f"By {how}, its ROC AUC is {score(honest.roc_auc)}, {scale}, and its log loss is "
        f"{score(honest.log_loss)}."
    )
    if test:
        text += (
            f" The {count(rows, 'test row')} give {_with_95(test.overall['roc_auc'])}, but are "
            "too few to rely on alone."
        )
    if test and np.isnan(test.overall["log_loss"].low):
        text += " They have no intervals, being all of one group: raise split.test_size."
    return text


def _with_95(known: Interval) -> str:
    return with_interval(known).replace("(", "(95% interval ")


def _decisions(shipped: Shipped) -> str:
    model, counts, scores = shipped.model, shipped.honest.confusion, shipped.honest.scores
    share, flagged = (float(side.sum() / counts.sum()) for side in (counts[1], counts[:, 1]))
    start = (
        f"It predicts {outcome(model.target, model.classes[1])} from a probability of "
        f"{model.threshold:.3g}."
    )
    if not flagged:
        return (
            f"{start} No unseen row reaches that, though {percent(share)} are cases. Use its "
            "ranking, or lower train.threshold."
        )
    text = (
        f"{start} That flags {percent(flagged)} of unseen rows, and finds "
        f"{percent(scores.recall[1])} of the true cases (recall). {percent(scores.precision[1])} "
        f"of its flags are right (precision), against {percent(share)} for a random pick."
    )
    return text if shipped.is_rare or shipped.costs else f"{text} {_accuracy(shipped)}"


def _accuracy(shipped: Shipped) -> str:
    accuracy, actual = (
        shipped.contest.estimate(shipped.contest.shipped).accuracy,
        shipped.honest.confusion.sum(axis=1),
    )
    return (
        f"It is right {accuracy:.1%} of the time, against {actual.max() / actual.sum():.1%} for "
        "always guessing the commonest class."
    )


def _weakest_class(shipped: Shipped) -> str:
    recall = shipped.honest.scores.recall
    weakest = int(np.nanargmin(recall))
    if recall[weakest] == 1:
        return ""
    return (
        f" It does worst on “{shipped.model.classes[weakest]}”, of which it finds "
        f"{percent(recall[weakest])}."
    )


def what_to_do(results: Results, shipped: Shipped) -> Iterator[Finding]:
    contest, advice, costs = shipped.contest, shipped.contest.advice, shipped.costs
    if advice and advice.why == "better":
        other = contest.contenders[advice.change.other]
        yield Finding(
            f"A change is worth making: set report.model={advice.change.other} (λ = "
            f"{other.candidate.lam:g}, {count(other.size, results.unit)}). It changes the "
            f"out-of-fold log loss by {with_interval(advice.change.log_loss, signed=True)}.",
            "models",
        )
    else:
        others = " nor the ".join(name for name in contest.contenders if name != contest.shipped)
        text = (
            f"Keep report.model={contest.shipped}: neither the {others} model scores clearly "
            "better."
        )
        if advice:
            size = count(contest.contenders["selected"].size, results.unit)
            text = (
                f"Neither the {others} model scores clearly better. For a shorter model, "
                f"report.model=selected does about as well with {size}."
            )
        yield Finding(text, "models")
    if costs and costs.could_be_lower and shipped.threshold.rule != "cost":
        yield Finding(
            f"Set train.threshold=cost: near a probability of {costs.implied_threshold:.2g}, the "
            f"cost for each row falls from {number(costs.model)} to {number(costs.at_implied)}.",
            "thresholds",
        )
    if shipped.trees and shipped.trees.are_better:
        yield Finding(
            "Readability has a price here: boosted trees reach a log loss of "
            f"{score(shipped.trees.trees.log_loss)}, against "
            f"{score(shipped.trees.model.log_loss)}, on the same folds."
            + " Try features.learn=true, which looks for curves and pairs."
            * (not shipped.model.training.learned),
            "trees",
        )
