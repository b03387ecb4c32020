"""Bootstrap intervals for scores, and for the differences between models on the same rows."""

from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np
import scipy
from msgspec import Struct

from logitlab.arrays import Bools, Floats, Hashes, Ints, uniform
from logitlab.logistic.inference import Z_95
from logitlab.logistic.loss import log_odds
from logitlab.scoring.scores import Scored, known_mean, positives

REPLICATES, FEWEST_REPLICATES = 1000, 200
# Of more rows, a sample is resampled and its spread is scaled to the whole. It keeps groups whole.
MOST_ROWS, FEWEST_GROUPS = 10_000, 500
MOST_RANKED_ROWS = 400


class Interval(Struct, frozen=True):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __neg__(self) -> Interval:
        return Interval(-self.value, -self.high, -self.low)


def sampled_share(rows: int, groups: int, most: int = MOST_ROWS) -> float:
    return min(max(most / max(rows, 1), FEWEST_GROUPS / groups if groups else 0), 1.0)


def is_sampled(row: Ints, group: Hashes | None, share: float, seed: int) -> Bools:
    return uniform(row if group is None else group, seed + 2) < share


def deviations(
    models: Sequence[Scored], names: Sequence[str], population: int, seed: int
) -> dict[str, Floats]:
    """By score: how far each model's value moves in each resampling, (models, replicates, ...).

    The models have the same rows, a sample of `population` rows, and see the same resamplings.
    """
    random, rows = np.random.default_rng(seed), models[0]
    index = None if rows.group is None else np.unique(rows.group, return_inverse=True)[1]
    units = len(rows) if index is None else int(index.max()) + 1
    scale = float(np.sqrt(len(rows) / population))
    if index is not None:  # few groups widen the interval, as Student's t does
        student = scipy.special.stdtrit(units - 1, 0.975) / Z_95
        scale *= student * np.sqrt(units / (units - 1)) if units > 1 else np.nan

    scorers = [_under_weights(model, names) for model in models]

    def scores(weight: Floats) -> list[Floats]:
        return list(map(np.array, zip(*(score(weight) for score in scorers), strict=True)))

    replicates = int(
        np.clip(2 * REPLICATES * MOST_ROWS // len(rows), FEWEST_REPLICATES, REPLICATES)
    )
    batches = []
    for batch in np.array_split(range(replicates), min(1 + len(rows) // 100, replicates)):
        drawn = (
            random.integers(units, size=(len(batch), units))
            + units * np.arange(len(batch))[:, None]
        )
        counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        batches.append(scores((counts if index is None else counts[:, index]) * rows.weight))
    resampled = (np.concatenate(parts, axis=1) for parts in zip(*batches, strict=True))
    moved = zip(names, resampled, scores(rows.weight[None]), strict=True)
    return {name: (values - observed) * scale for name, values, observed in moved}


def _under_weights(model: Scored, names: Sequence[str]) -> Callable[[Floats], list[Floats]]:
    """The scores under each of some weights (resamplings, rows)."""
    is_ranked = "roc_auc" in names
    linear_auc = _linear_auc(model) if is_ranked and len(model) > MOST_RANKED_ROWS else None

    def scores(weight: Floats) -> list[Floats]:
        tally = model.tally(weight, ranked=is_ranked and not linear_auc)
        return [
            linear_auc(weight) if linear_auc and name == "roc_auc" else tally.score(name)
            for name in names
        ]

    return scores


def _linear_auc(model: Scored) -> Callable[[Floats], Floats]:
    """AUC under other weights, to first order as in DeLong's test, so that no rows are ranked
    anew."""
    hits, ranked = positives(len(model.raw), model.label), model.tally().rankings
    by_output = zip(ranked, log_odds(model.raw), hits, strict=True)
    placed = np.array([ranking.placements(score, hit) for ranking, score, hit in by_output])
    observed, sides = np.array([ranking.auc for ranking in ranked]), np.array([hits, ~hits], float)
    measures = np.array([sides * placed, sides])

    def auc(weight: Floats) -> Floats:
        sums, totals = np.tensordot(measures, weight.T, 1)
        means = sums / np.where(totals > 0, totals, np.nan)
        return known_mean(means.sum(axis=0) - observed[:, None])

    return auc


def interval(value: float, moves: Floats, adjusted: bool = True) -> Interval:
    """The 95% percentile interval; `adjusted`, for a score, corrects for skew as BCa does."""
    moves = moves[~np.isnan(moves)]
    if not len(moves) or np.isnan(value):
        return Interval(float(value), np.nan, np.nan)
    # For a score that is nearly a mean, BCa's acceleration and bias both equal a sixth of the skew.
    spread = moves.std()
    skew = np.mean((moves - moves.mean()) ** 3) / spread**3 if adjusted and spread > 1e-12 else 0.0
    bend = float(np.clip(skew / 6, -0.2, 0.2))
    levels = [NormalDist().cdf(bend + (bend + z) / (1 - bend * (bend + z))) for z in (-Z_95, Z_95)]
    low, high = value + np.quantile(moves, levels)
    return Interval(float(value), float(max(low, 0.0) if adjusted else low), float(high))


def share_interval(value: float, moves: Floats, trials: int) -> Interval:
    """For a score between 0 and 1. Resampling cannot show a mistake that no row made, so a perfect
    score gets the exact binomial bound for `trials` successes in a row."""
    ends, bound = interval(value, moves), 0.025 ** (1 / max(trials, 1))
    if np.isnan(ends.low):
        return ends
    low, high = np.clip([ends.low, ends.high], 0.0, 1.0).tolist()
    return Interval(
        ends.value, bound if value > 1 - 1e-12 else low, 1 - bound if value == 0 else high
    )


def difference(value: float, moves: Floats, base: int = 0, other: int = 1) -> Interval:
    """`other` minus `base`. Under no difference the skew is only noise, so it is not adjusted."""
    return interval(value, moves[other] - moves[base], adjusted=False)


def wilson(share: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Wilson's 95% interval for a share of so many rows."""
    middle = (rows * share + Z_95**2 / 2) / (rows + Z_95**2)
    reach = (
        Z_95 * np.sqrt(np.maximum(rows * share * (1 - share), 0) + Z_95**2 / 4) / (rows + Z_95**2)
    )
    return middle - reach, middle + reach


def judge(change_in_loss: Interval, least: float) -> str:
    if change_in_loss.high < 0 and change_in_loss.value < -least:
        return "better"
    if change_in_loss.low > 0 and change_in_loss.value > least:
        return "worse"
    return "indistinguishable"
