"""The order in which one fit takes effects up, and what each must show to stay.

Evidence is a log Bayes factor. The more there are to choose from, the more one needs, since the
best of many flukes looks good; the more have proved real, the less.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from logitlab.arrays import Floats
from logitlab.features.proposals import SIMPLE, Proposal
from logitlab.fitting.learning import screening
from logitlab.fitting.learning.evidence import Bar
from logitlab.fitting.learning.members import Member
from logitlab.fitting.learning.pairs import PairScreen, paired_variables
from logitlab.fitting.learning.pooling import best_pool, worth_keeping
from logitlab.fitting.learning.rows import Rows
from logitlab.fitting.learning.working import Working
from logitlab.logistic.loss import sigmoid

# What a column and a curve need. Noise gets this much about one time in twenty.
COLUMN, CURVE = 1.1, 1.0
# Beyond the price of choosing: what a pair needs, and what puts a column beyond doubt.
PAIR, CLEAR = 0.7, 4.0
# A table with so many clear pairs probably has more, and each then needs less.
RICH = 3
# What keeps a pair for another round; and how far short of its price the best may fall for one.
PAIR_ON_TRIAL, HOPELESS = 0.5, -2.0
PAIR_ROUNDS, PAIRS_PER_ROUND, MOST_PAIRS, SPARE_PAIRS = 3, 12, 24, 6
MOST_AT_ONCE = 200
POOLED_WAVES = 12
# If less than this share of a pool is worth keeping, a few columns matter, each on its own.
SPARSE = 0.2
# Of very many columns, the doubtful ones that are kept: their chance, and their number.
LEAST_CHANCE, MOST_HEDGED = 0.12, 25


@dataclass(frozen=True)
class Outcome:
    """The proposals that one fit keeps."""

    variances: dict[Proposal, Floats]  # of their terms' priors, and 0 for a term that is left out
    theta: dict[Proposal, Floats]
    intercept: Floats


def search(rows: Rows) -> Outcome:
    model = Working(rows)
    _start(model)
    if _add_curves(model):
        model.refit()
    _add_pairs(model)
    if not _pool_weak_effects(model):
        _drop_weak_effects(model)
        if len(rows.outline.dense) > MOST_AT_ONCE:
            _hedge(model)
    elif _dense_terms(model) <= max(rows.cases, 300):
        # With more terms than rows, there would be nothing more to learn of any one of them.
        model.refit()
        _drop_weak_effects(model)
    members = model.members.items()
    return Outcome(
        {proposal: _variances(member) for proposal, member in members},
        {proposal: member.theta for proposal, member in members},
        model.intercept,
    )


def _dense_terms(model: Working) -> int:
    return sum(len(proposal.shapes) for proposal in model.members if not proposal.is_coded)


def _variances(member: Member) -> Floats:
    if not member.has_pieces:
        return member.variances
    terms = np.arange(len(member.variances))
    is_kept = terms < POOLED_WAVES if member.is_pooled else np.isin(terms, member.active)
    return np.asarray(member.variances * is_kept)


def _drop_weak_effects(model: Working) -> None:
    choices = len(model.rows.outline.proposals.bendable)
    model.prune(model.of_kind("curve"), lambda _, left: log(max(choices / left, 1)) + CURVE)
    model.prune(model.of_kind(*SIMPLE), _column_bar(model))
    model.smooth()
    model.refit(is_last=True)


def _column_bar(model: Working) -> Bar:
    choices = len(model.rows.outline.proposals.simple)
    return lambda _, left: min(log(choices / left) + 0.5, max(log(choices / left) - 0.5, COLUMN))


def _start(model: Working) -> None:
    """With what the user asked for, and all lines and levels; or, of very many, with those that
    show, a few at a time."""
    outline = model.rows.outline
    proposals, wishes = outline.proposals, outline.proposals.wishes
    is_narrow = _is_narrow(model)
    for proposal in proposals.simple:
        is_wished = proposal.variables[0] in wishes.kept
        if is_narrow or is_wished or proposal.is_coded:
            model.admit(proposal, is_wished=is_wished)
    curves = [proposals.curve(at) for at in sorted(wishes.curves or ()) if proposals.may_bend(at)]
    for proposal in [*curves, *(proposals.pair(*pair) for pair in wishes.pairs or ())]:
        _admit(model, proposal, is_wished=True)
    model.refit()
    if is_narrow:
        model.refit()
        return
    bar = _column_bar(model)
    many = int(min(20, model.rows.cases / 12)) + 1
    # Real effects look stronger once the others are in, so many get a try. But many flukes
    # together can also hide one, so a few get a try alone.
    for count in (many, 2, 2 * many, 2, 4 * many, 2, 2):
        before = set(model.members)
        for lead in screening.simple_leads(model, int(min(count, model.rows.cases / 12 + 1))):
            model.admit(lead.proposal, lead.weights)
        model.refit()
        model.refit()
        model.prune(model.of_kind(*SIMPLE), bar)
        model.refit()
        if count == 2 and set(model.members) == before:
            return


def _is_narrow(model: Working) -> bool:
    outline = model.rows.outline
    return (
        len(outline.dense) <= min(MOST_AT_ONCE, model.rows.cases / 5)
        and len(outline.terms) <= 3 * MOST_AT_ONCE
    )


def _hedge(model: Working) -> None:
    """Among very many columns, one that just fails to prove itself may well be real. It is shrunk
    to the chance of that."""
    odds = (len(model.of_kind(*SIMPLE)) + 3) / len(model.rows.outline.proposals.simple)
    most = min(MOST_HEDGED, len(model.rows.outline.dense) // 20)
    for lead in screening.simple_leads(model, most):
        chance = float(sigmoid(np.array(lead.evidence + log(odds))))
        if chance > LEAST_CHANCE:
            bend = model.rows.sums(lead.proposal, model.residuals).bend.mean()
            weights = lead.weights * chance / (1 + (1 - chance) * lead.weights * bend)
            model.admit(lead.proposal, weights, is_pooled=True)


def _admit(
    model: Working, proposal: Proposal, weights: Floats | None = None, is_wished: bool = False
) -> None:
    """A curve or a pair, with its columns' own lines and levels."""
    for simple in model.rows.outline.proposals.simple_of(proposal.variables):
        if simple not in model.members:
            model.admit(simple)
    model.admit(proposal, weights, is_wished=is_wished)


def _add_curves(model: Working) -> bool:
    choices, count = len(model.rows.outline.proposals.bendable), len(model.of_kind("curve"))
    ranked = enumerate(screening.curve_leads(model), count + 1)
    leads = [lead for place, lead in ranked if lead.evidence > max(log(choices / place) - 2, 0)]
    for lead in leads:
        _admit(model, lead.proposal, lead.weights)
    return bool(leads)


def _add_pairs(model: Working) -> None:
    """In rounds, since one pair can hide another. Only at the end must each show its full worth."""
    wishes = model.rows.outline.proposals.wishes
    most = MOST_PAIRS if wishes.most_pairs is None else wishes.most_pairs
    if wishes.pairs is not None or not most or len(strengths := paired_variables(model)) < 2:
        return
    screen, tried = PairScreen(model, strengths), set[Proposal]()

    def count_above(margin: float) -> int:
        pairs = model.of_kind("pair")
        weak = model.weak(pairs, lambda pair, _: screen.price(pair.proposal) + margin)
        return len(pairs) - len(weak)

    for turn in range(PAIR_ROUNDS):
        leads = _pairs_to_try(model, screen, tried, max(MOST_PAIRS, most) + SPARE_PAIRS)
        for lead in leads:
            _admit(model, lead.proposal, lead.weights)
            tried.add(lead.proposal)
        # The first pairs may have laid more curves bare.
        if not ((turn == 1 and _add_curves(model)) or leads):
            break
        model.refit()
        if not count_above(HOPELESS):
            break
        model.prune(model.of_kind("pair"), lambda *_: PAIR_ON_TRIAL)
    if tried:
        clear = count_above(0)
        # Evidence takes several outputs for unrelated, which makes large flukes likelier.
        margin = -2 * log(clear) if clear >= RICH else PAIR + log(model.rows.outputs)
        model.prune(
            model.of_kind("pair"),
            lambda pair, left: np.inf if left > most else screen.price(pair.proposal) + margin,
        )
        model.refit()


def _pairs_to_try(
    model: Working, screen: PairScreen, tried: set[Proposal], most: int
) -> list[screening.Lead]:
    """The screen sees only part of a pair, so half the price will do."""
    count = len(model.of_kind("pair"))
    ranked = enumerate(screen.leads(min(PAIRS_PER_ROUND, most - count), tried), count + 1)
    return [
        lead
        for place, lead in ranked
        if lead.evidence > (screen.price(lead.proposal) - log(place)) / 2 - 1
    ]


def _pool_weak_effects(model: Working) -> bool:
    clear = log(len(model.rows.outline.proposals.simple)) + CLEAR
    doubted = [member for member in model.of_kind(*SIMPLE, "curve") if not member.proposal.is_coded]
    weak = model.weak(doubted, lambda *_: clear)
    if not (pool := best_pool(model, weak)):
        return False
    proven = {member: weak[member] > COLUMN + CURVE * member.has_pieces for member in weak}
    worthy = worth_keeping(pool, model, proven)
    if len(worthy) < SPARSE * len(pool.weights):
        return False
    model.let_go([member for member in weak if member.proposal not in worthy])
    for proposal in worthy:
        model.admit(proposal, pool.weights[proposal], is_pooled=True)
    return True
