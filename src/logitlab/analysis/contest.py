"""The trained, the tuned and the selected model, side by side."""

from itertools import combinations
from typing import Literal

from msgspec import Struct

from logitlab.analysis.mapped import Problem
from logitlab.analysis.packing import terms_of
from logitlab.analysis.selected import Selected
from logitlab.analysis.sweep import Swept
from logitlab.analysis.training import Trained, fitted, unseen_rows
from logitlab.fitting.study import Candidate, Study
from logitlab.scoring.assessment import Assessment, assess, resampled
from logitlab.scoring.intervals import Interval, difference, judge
from logitlab.scoring.scores import Scores

# A smaller model "does about as well" if its log loss is surely less than this much higher.
ABOUT_AS_WELL = 0.01


class Contender(Struct, frozen=True):
    """One of the three."""

    candidate: Candidate
    size: int  # its effects, or the plain model's terms
    test: Assessment | None


class Change(Struct, frozen=True):
    """In out-of-fold log loss, from `base` to `other`."""

    base: str
    other: str
    log_loss: Interval


class Advice(Struct, frozen=True):
    """What to set `report.model` to: a better model, or a smaller one that is as good."""

    why: Literal["better", "smaller"]
    change: Change


class Contest(Struct, frozen=True):
    """The three models, and which of them ships."""

    contenders: dict[str, Contender]
    changes: list[Change]
    shipped: str
    nested: bool
    least: float  # the smallest change that counts

    def estimate(self, name: str) -> Scores:
        """From rows that had no part in any choice."""
        contender = self.contenders[name]
        return (
            contender.candidate.cv if self.nested or not contender.test else contender.test.scores
        )

    def verdict(self, change: Change) -> str:
        return judge(change.log_loss, self.least)

    @property
    def advice(self) -> Advice | None:
        shipped = self.shipped
        options = [change for change in self.changes if change.base == shipped]
        options += [
            Change(shipped, change.base, -change.log_loss)
            for change in self.changes
            if change.other == shipped
        ]
        if better := [change for change in options if self.verdict(change) == "better"]:
            return Advice("better", min(better, key=lambda change: change.log_loss.value))
        for change in options:
            is_smaller = self.contenders[change.other].size < self.contenders[shipped].size
            if (
                change.other == "selected"
                and is_smaller
                and change.log_loss.high < ABOUT_AS_WELL
                and self.verdict(change) != "worse"
            ):
                return Advice("smaller", change)
        return None


def hold_contest(
    problem: Problem,
    study: Study,
    trained: Trained,
    swept: Swept,
    selected: Selected,
    shipped: str,
    least: float,
) -> Contest:
    dataset, structure = problem.dataset, problem.structure
    candidates = {
        "trained": trained.model,
        "tuned": study.judge(swept.best, swept.theta),
        "selected": study.judge(swept.best, selected.theta),
    }
    contenders = {}
    for name, candidate in candidates.items():
        test = trained.test
        if test and name != "trained":
            test = assess(fitted(problem, candidate), unseen_rows(dataset, test=True))
        effects = sum(bool(len(terms)) for terms in terms_of(structure, candidate.theta[0]))
        contenders[name] = Contender(
            candidate, effects if structure.is_learned else int(candidate.used.sum()), test
        )
    if contenders["selected"].size == contenders["tuned"].size:
        # It is the tuned model, whatever a fold may have dropped, so it can be no better.
        candidates["selected"] = candidates["tuned"]
    models = [fitted(problem, candidate) for candidate in candidates.values()]
    moves = resampled(models, unseen_rows(dataset, test=False), ["log_loss"])["log_loss"]
    changes = [
        Change(
            base,
            other,
            difference(candidates[other].cv.log_loss - candidates[base].cv.log_loss, moves, a, b),
        )
        for (a, base), (b, other) in combinations(enumerate(candidates), 2)
    ]
    return Contest(contenders, changes, shipped, study.nested, least)
