"""From a fit to the `Model` that users keep."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from logitlab.analysis.mapped import Problem
from logitlab.arrays import Floats, Ints, significant
from logitlab.features.knots import round_span
from logitlab.fitting.structure import Structure
from logitlab.logistic.design import Design
from logitlab.logistic.elimination import Units, variances
from logitlab.model.building import effects_of, intercept_of, used_terms
from logitlab.model.effect import Effect
from logitlab.model.model import FORMAT_VERSION, Model
from logitlab.model.provenance import Training
from logitlab.tables.column import Column

type Extremes = Mapping[str, tuple[float, float]]
# Log odds are rounded above the noise of another processor.
LEARNED_DECIMALS, PLAIN_DECIMALS = 6, 10


def terms_of(structure: Structure, theta: Floats) -> list[Ints]:
    """Of each basis, in the fit to all training rows."""
    return used_terms(
        structure.mapping, theta, structure.penalties[0] if structure.is_learned else None
    )


def tabulate(
    structure: Structure, design: Design, theta: Floats
) -> tuple[list[float], list[Effect]]:
    """The intercept, and the effects with the most important first."""
    mapping = structure.mapping
    decimals = LEARNED_DECIMALS if structure.is_learned else PLAIN_DECIMALS
    whole = Units(mapping.owners, np.zeros(len(mapping.bases), bool))
    spreads = np.sqrt(variances(design, whole)(theta[None])[0] / len(theta))
    effects = []
    for effect, used in effects_of(mapping, theta, terms_of(structure, theta), decimals):
        terms = {"*".join(mapping.terms[at].shapes): at for at in used.tolist()}
        signs = [
            term.sign
            for term in map(mapping.terms.__getitem__, terms.values())
            if term.shapes == ("line",)
        ]
        effects.append(
            replace(
                effect,
                importance=significant(spreads[mapping.owners[used[0]]], 5),
                penalties={name: float(structure.penalties[0, at]) for name, at in terms.items()},
                scales={
                    name: significant(scale, 10)
                    for name, at in terms.items()
                    if (scale := mapping.terms[at].scale) != 1
                },
                direction=sum(signs),
                kept=bool(structure.kept[used[0]]),
            )
        )
    intercept = intercept_of(mapping, theta).round(decimals) + 0.0
    return intercept.tolist(), sorted(effects, key=lambda effect: -(effect.importance or 0))


def with_spans(
    columns: Sequence[Column], effects: Sequence[Effect], extremes: Extremes
) -> list[Column]:
    """Those that the effects need."""
    needed = {axis.column for effect in effects for axis in effect.axes}
    spans = {
        name: round_span(*ends)
        for name, ends in extremes.items()
        if name in needed and np.isfinite(ends).all()
    }
    return [
        replace(column, span=spans.get(column.name)) for column in columns if column.name in needed
    ]


def shares_of(totals: Floats) -> list[float]:
    return [significant(share, 6) for share in totals / totals.sum()]


def packed(
    problem: Problem,
    kind: str,
    lam: float,
    l1_ratio: float,
    theta: Floats,
    thresholds: Floats,
    extremes: Extremes,
) -> Model:
    """Of `theta` (outputs, columns), still without scores or bins."""
    prepared, structure = problem.dataset.prepared, problem.structure
    schema, class_rows = prepared.schema, prepared.counts[1:].sum(axis=0).tolist()
    assert schema.roles.target
    intercept, effects = tabulate(structure, problem.design, theta)
    columns = with_spans(schema.inputs, effects, extremes)
    needed = {column.name for column in columns}
    training = Training(
        prepared.train_rows,
        dict(zip(prepared.classes, class_rows, strict=True)),
        schema.layout,
        schema.roles,
        prepared.split,
        prepared.seed,
        prepared.digests,
        prepared.test_checksum,
        prepared.folds_checksum,
        has_copies=bool(prepared.copies.any()),
        weight_kind=prepared.weight_kind,
        class_shares=shares_of(prepared.totals.sum(axis=0)),
        learned=structure.is_learned,
        gaps=tuple(name for name in structure.gaps if name in needed),
    )
    least = [significant(threshold, 8) for threshold in thresholds.tolist()]
    return Model(
        FORMAT_VERSION,
        kind,
        schema.roles.target.name,
        prepared.classes,
        least[0] if len(least) == 1 else 0.5,
        lam,
        l1_ratio,
        intercept,
        columns,
        effects,
        training,
        least if np.ptp(least) else [],
    )
