"""A model's effects before they are fitted: their terms, and each fit's penalty for each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.dataset.prepared import Dataset
from logitlab.features.mapping import Mapping
from logitlab.features.plain import count_terms, plain_mapping, products_of
from logitlab.features.proposals import Proposals
from logitlab.features.terms import check_size
from logitlab.features.variables import PLAIN_LEVELS, Census, Variable
from logitlab.features.wishes import Wishes
from logitlab.fitting.learning.penalties import learn
from logitlab.logistic.design import Design
from logitlab.logistic.elimination import Units
from logitlab.settings import Features


class Structure(Struct, frozen=True):
    """What every later fit starts from, so that a new λ learns nothing anew."""

    mapping: Mapping
    # (fits, terms): of the fit to all training rows, then of each fold's. Infinite where a fit
    # does not have the term.
    penalties: Floats
    kept: Bools  # (terms,): of the columns in select.keep
    is_learned: bool
    gaps: list[str]  # the columns that have missing values
    # (fits, outputs, 1 + terms): near each fit's minimum at λ = 1, so that a solver has less to do.
    guess: Floats | None = None

    @property
    def units(self) -> Units:
        """Whole effects. The plain model's lines, levels and products go singly, as the textbook
        has it."""
        mapping = self.mapping
        whole = (
            np.bincount(mapping.owners, ~mapping.standalone) > 0
            if not self.is_learned
            else np.ones(len(mapping.bases), bool)
        )
        firsts = np.array([terms[0] for terms in mapping.members])[mapping.owners]
        first_terms, owner = np.unique(
            np.where(whole[mapping.owners], firsts, np.arange(len(firsts))), return_inverse=True
        )
        return Units(owner, self.kept[first_terms])

    @property
    def unit_names(self) -> list[str]:
        mapping = self.mapping
        return [
            mapping.bases[mapping.owners[terms[0]]].name
            if self.is_learned or len(terms) > 1
            else mapping.names[terms[0]]
            for terms in self.units.members()
        ]


def plain_structure(
    dataset: Dataset,
    variables: Sequence[Variable],
    features: Features,
    keep: Sequence[str],
    fits: int,
) -> Structure:
    prepared = dataset.prepared
    wishes = Wishes.of(variables, features, keep, prepared.outputs)
    most_cells = dataset.most_cells if np.isfinite(dataset.most_cells) else None
    check_size(
        count_terms(variables, wishes, features.degree),
        prepared.train_rows,
        prepared.outputs,
        most_cells,
    )
    mapping = plain_mapping(variables, wishes, features.degree)
    scaled = products_of(mapping) if features.scale and features.degree > 1 else None
    mapping = mapping.measured(dataset.batches(), scaled)
    return Structure(
        mapping,
        np.ones((fits, len(mapping.terms))),
        _kept(mapping, variables, wishes),
        False,
        _gaps(variables),
    )


def learned_structure(
    dataset: Dataset,
    census: Census,
    features: Features,
    reference: dict[str, str],
    keep: Sequence[str],
    train: Bools,
) -> Structure:
    """`train` (fits, segments) has each fit's rows."""
    prepared, outline = dataset.prepared, dataset.outline
    variables = census.learned(outline, features.max_levels, reference)
    wishes = Wishes.of(variables, features, keep, prepared.outputs)
    proposals = Proposals(variables, wishes, outline)
    # Each fit holds its own terms of the outline, and whoever uses a cluster is short of memory.
    at_once = None if dataset.engine.in_memory else 1
    learned = learn(
        outline, proposals, len(prepared.classes), train, prepared.is_correlated, at_once
    )
    return Structure(
        learned.mapping.measured(dataset.batches()),
        learned.penalties,
        _kept(learned.mapping, variables, wishes),
        True,
        _gaps(variables),
        # A large table's outline has other shares of the classes, and so another intercept.
        None if prepared.is_large else learned.theta,
    )


def straight_mapping(
    dataset: Dataset, census: Census, features: Features, reference: dict[str, str]
) -> Mapping:
    """The classical model, with lines, levels and the named pairs: for odds ratios and PCA."""
    prepared = dataset.prepared
    most = (
        min(features.max_levels or PLAIN_LEVELS, PLAIN_LEVELS)
        if features.learn
        else features.max_levels
    )
    variables = census.plain(features.scale, most, reference)
    pairs = features.pairs if isinstance(features.pairs, tuple) else ()
    wishes = Wishes.of(variables, Features(pairs=_of_columns(pairs, census)), (), prepared.outputs)
    most_cells = dataset.most_cells if np.isfinite(dataset.most_cells) else None
    check_size(count_terms(variables, wishes, 1), prepared.train_rows, prepared.outputs, most_cells)
    return plain_mapping(variables, wishes, centred=False).measured(dataset.batches())


def _of_columns(pairs: Sequence[tuple[str, str]], census: Census) -> tuple[tuple[str, str], ...]:
    """The learned model's part of a date stands for that date."""
    names = {column.name for column in census.columns}
    dates = [
        [
            name
            if name in names or name.rpartition(":")[0] not in names
            else name.rpartition(":")[0]
            for name in pair
        ]
        for pair in pairs
    ]
    return tuple((a, b) for a, b in dates if a != b or (a, b) in pairs)


def _kept(mapping: Mapping, variables: Sequence[Variable], wishes: Wishes) -> Bools:
    axes = {(variables[at].axis,) for at in wishes.kept}
    return np.array([basis.axes in axes for basis in mapping.bases])[mapping.owners]


def _gaps(variables: Sequence[Variable]) -> list[str]:
    return [variable.axis.column for variable in variables if variable.has_gaps]


def design_of(dataset: Dataset, mapping: Mapping, batches: Blocks[Batch] | None = None) -> Design:
    """Of the training rows, or of some `batches` of them. It is held in memory if there is room."""
    prepared = dataset.prepared
    segments, classes = len(prepared.counts) - 1, len(prepared.classes) or 1
    held = dataset.engine.in_memory and prepared.train_rows * mapping.dense <= dataset.most_cells
    blocks = mapping.blocks((batches or dataset.batches()).map(_by_segment))
    design = Design(
        blocks.kept() if held else blocks,
        mapping.centers,
        prepared.totals,
        prepared.train_rows,
        mapping.coded,
        held,
    )
    if not prepared.is_large:
        return design
    outline = mapping.blocks(Blocks.of([_by_segment(dataset.weighted_outline)]))
    sample = Design.of(outline, mapping.centers, segments, classes)
    return replace(design, outline=replace(sample, levels=mapping.coded))


def _by_segment(batch: Batch) -> Batch:
    return batch[batch.segment.argsort(kind="stable")]
