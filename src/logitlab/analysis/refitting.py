"""`refit`: a model's effects, penalties and threshold, with values from all rows of a table."""

from dataclasses import replace as with_fields

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from logitlab.analysis.new_rows import NewRows, new_rows
from logitlab.analysis.packing import shares_of, tabulate, with_spans
from logitlab.analysis.watching import OVERFIT, RANGES, with_bins
from logitlab.arrays import Floats, Ints
from logitlab.blocks import Blocks
from logitlab.dataset.profile import Extremes
from logitlab.dataset.splits import Folds
from logitlab.errors import UserError, listing
from logitlab.features.basis import Basis
from logitlab.features.mapping import Mapping
from logitlab.features.terms import mapping_of, term_of
from logitlab.fitting.structure import Structure
from logitlab.fitting.study import Study
from logitlab.logistic.design import Design
from logitlab.logistic.newton import EXACT
from logitlab.logistic.path import fit
from logitlab.logistic.separation import fit_unpenalised
from logitlab.model import Model
from logitlab.model.effect import Effect
from logitlab.model.provenance import Training
from logitlab.model.strangers import FAR
from logitlab.tables.column import Column
from logitlab.tables.table import Table

# A category with more slots is fitted by its rows' codes, without a column for each level.
MOST_DENSE_SLOTS = 100
# With more of a column far outside the training range, its old knots no longer describe it.
MOST_FAR = 0.1
# Nor do they if the bulk of its values is so many times as narrow.
MOST_NARROWING = 10
# A sample can guide the solver if it has so many rows of every class.
GUIDING_ROWS = 100


class Refit(Struct, frozen=True):
    """The new model, and how it differs from the old one on these rows."""

    model: Model
    unlabelled: int
    left_out: int  # by data.where, or by a weight of 0
    strangers: Ints  # to the old model
    changed: float  # the share of the predictions
    stands_in: bool  # whether λ = 0 had no optimum, so that a slight penalty's fit stands in


def refit(model: Model, table: Table, most_cells: float | None = None) -> Refit:
    """`most_cells` limits a design that is held in memory."""
    structure = _structure_of(model)
    table.as_before(_needed(model))
    everything = new_rows(model, table)
    _check(model, everything)
    rows = everything.labelled
    _check_spreads(model, rows)
    structure = replace(structure, mapping=structure.mapping.measured(rows.batches))
    mapping = structure.mapping
    design = _design(mapping, rows, most_cells or np.inf)
    theta, stands_in = _fit(model, structure, design)
    intercept, effects = tabulate(structure, design, theta)
    new = _packed(model, intercept, effects, rows)
    sample = rows.sample
    before, after = model.score(sample), new.score(sample)
    honest = new.training.inherited and new.training.inherited.scores.get("log_loss")
    is_overfit = honest and honest > OVERFIT * after.tally(ranked=False).score("log_loss")
    return Refit(
        with_bins(new, sample, None if is_overfit else sample),
        int(everything.counts[0]),
        rows.left_out,
        rows.strangers,
        float(np.average(before.called != after.called, weights=sample.weight)),
        stands_in,
    )


def _needed(model: Model) -> list[Column]:
    """Without its labels, weights or filter, the fit would answer another question."""
    roles = model.training.roles
    return [*model.columns, *filter(None, (roles.target, roles.weight, roles.where))]


def _check(model: Model, rows: NewRows) -> None:
    counts = zip(model.classes, rows.counts[1:], strict=True)
    if absent := [repr(name) for name, count in counts if not count]:
        raise UserError(
            f"{rows.name} has no row of {listing(absent)} in {model.target!r}. A refit needs rows "
            "of every class."
        )
    for column, far in zip(model.columns, rows.strangers[:, FAR].tolist(), strict=True):
        if column.kind != "date" and far > MOST_FAR * rows.counts.sum():
            raise UserError(
                f"{rows.name}: {far:,} values of {column.name!r} lie far outside the range that "
                "the model's effect was made for. Check the units, or train anew with "
                "`logitlab run`."
            )


def _check_spreads(model: Model, rows: NewRows) -> None:
    """In a larger unit, all values would fall between two knots, and the effect would vanish."""
    for name, bins in with_bins(model, rows.sample, None).training.bins.items():
        before = model.training.bins.get(name)
        old, new = (before and before.edges) or (), bins.edges or ()
        if len(old) == len(new) == RANGES - 1 and np.ptp(old) > MOST_NARROWING * np.ptp(new):
            raise UserError(
                f"{rows.name}: most values of {name!r} lie between {new[0]:.3g} and {new[-1]:.3g}, "
                f"but the model's effect was made for {old[0]:.3g} to {old[-1]:.3g}. Check the "
                "units, or train anew with `logitlab run`."
            )


def _structure_of(model: Model) -> Structure:
    """Its terms, with the levels that are fitted by their codes last."""
    if not model.effects:
        raise UserError("This model has no effects, so there is nothing to refit. Train it anew.")
    if curves := [repr(effect.name) for effect in model.effects if not effect.penalties]:
        raise UserError(
            f"This model has the cubic splines of logitlab 0.1 for {listing(curves)}, which can "
            "predict but cannot be refitted. Train it anew, with `logitlab run` or `dvc repro`, "
            "and refit that model."
        )
    is_learned = model.training.learned
    effects = sorted(model.effects, key=lambda effect: is_learned and _is_crowded(effect))
    bases, terms, penalties, coded = [Basis(effect.axes) for effect in effects], [], [], 0
    for place, (effect, basis) in enumerate(zip(effects, bases, strict=True)):
        names = list(effect.penalties)
        if is_learned and _is_crowded(effect):
            names = [*(f"level{slot}" for slot in range(effect.axes[0].slots - 1)), "missing"]
            coded += len(names)
        for name in names:
            term = term_of(basis, place, tuple(name.split("*")), effect.direction)
            terms.append(replace(term, scale=effect.scales.get(name, 1.0)))
            penalties.append(effect.penalties.get(name, np.inf))
    kept = np.array([effects[term.basis].kept for term in terms], bool)
    gaps = list(model.training.gaps)
    return Structure(mapping_of(bases, terms, coded), np.array([penalties]), kept, is_learned, gaps)


def _is_crowded(effect: Effect) -> bool:
    return effect.kind == "levels" and effect.axes[0].slots > MOST_DENSE_SLOTS


def _design(mapping: Mapping, rows: NewRows, most_cells: float) -> Design:
    count, totals = int(rows.counts.sum()), rows.totals[None, 1:]
    held = rows.batches.engine.in_memory and count * mapping.dense <= most_cells
    blocks, sample = mapping.blocks(rows.batches), rows.sample
    design = Design(
        blocks.kept() if held else blocks, mapping.centers, totals, count, mapping.coded, held
    )
    drawn = np.bincount(sample.label, minlength=design.classes)
    if 2 * len(sample) > count or drawn.min() < GUIDING_ROWS:
        return design
    sample = with_fields(sample, weight=sample.weight * totals.sum() / sample.weight.sum())
    outline = Design.of(mapping.blocks(Blocks.of([sample])), mapping.centers, *totals.shape)
    return with_fields(design, outline=with_fields(outline, levels=mapping.coded))


def _fit(model: Model, structure: Structure, design: Design) -> tuple[Floats, bool]:
    """The coefficients, and whether a slight penalty's fit stands in for λ = 0."""
    study = Study(
        design,
        Folds.of(1),
        model.l1_ratio,
        bounded=structure.mapping.bounded,
        kept=structure.kept,
        learned=structure.penalties if structure.is_learned else None,
    )
    objective = study.objective(model.lam, np.ones((1, 1), bool))
    if objective.lam.any():
        solution, stands_in = fit(objective), False
    else:
        unpenalised = fit_unpenalised(objective, EXACT)
        solution, stands_in = unpenalised.solution, unpenalised.kinds[0] != "none"
    if not solution.converged[0]:
        raise UserError("The fit to these rows does not converge. Train anew with `logitlab run`.")
    return solution.theta[0], stands_in


def _packed(model: Model, intercept: list[float], effects: list[Effect], rows: NewRows) -> Model:
    """With nothing that speaks of a split, as it has none."""
    old = model.training
    measured = [column.name for column in model.columns if column.kind in ("number", "date")]
    extremes = Extremes.of(rows.batches, measured).by_name(measured)
    columns = with_spans(model.columns, effects, extremes)
    training = Training(
        int(rows.counts.sum()),
        dict(zip(model.classes, rows.counts[1:].tolist(), strict=True)),
        old.layout,
        old.roles,
        old.split,
        old.seed,
        rows.digests,
        has_copies=old.has_copies,
        weight_kind=rows.weight_kind,
        class_shares=shares_of(rows.totals[1:]),
        refitted=True,
        inherited=old.estimate,
        learned=old.learned,
        alarms=old.alarms,
        gaps=tuple(column.name for column in columns if column.name in old.gaps),
    )
    return replace(model, intercept=intercept, columns=columns, effects=effects, training=training)
