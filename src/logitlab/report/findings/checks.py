"""What the reader should check in the table, or know of the fit. Nothing here names a rare
value."""

from collections.abc import Iterator

from logitlab.analysis.preparation import Preparation
from logitlab.analysis.results import Results
from logitlab.dataset.prepared import Prepared
from logitlab.dataset.profile import WildValue
from logitlab.logistic.separation import GUARD_LAMBDA
from logitlab.report.content import Finding
from logitlab.report.wording import count, quoted
from logitlab.tables.words import FEWEST_SHARING

MOST_WILD = 5


def what_to_check(results: Results) -> Iterator[Finding]:
    preparation, trained, shipped = results.preparation, results.trained, results.shipped
    for text in (*_rows(preparation.prepared), *_columns(preparation)):
        yield Finding(text, "data")
    if not (trained and shipped):
        return
    if trained.stands_in and shipped.model.kind == "trained":
        yield Finding(stand_in(results), "fit")
    # The folds have more rows, but only the test rows of a split by time show the future.
    judged = shipped.honest if results.prepared.schema.roles.time else shipped.out_of_fold
    if (calibration := judged.calibration).spread in ("too extreme", "too timid"):
        yield Finding(
            f"Its probabilities are {calibration.spread}: the calibration slope is "
            f"{calibration.slope.value:.2f}, where 1 is ideal. Its ranking is not affected.",
            "calibration",
        )
    if calibration.level != "right":
        yield Finding(
            f"On unseen rows its probabilities are {calibration.level}: "
            f"{calibration.mean_predicted:.1%} on average, where "
            f"{calibration.mean_observed.value:.1%} came true.",
            "calibration",
        )


def stand_in(results: Results) -> str:
    """Why λ = 0 is not quite λ = 0."""
    if results.unit == "effect":
        return (
            "Learned effects overlap, so they have no fit without a penalty. A very slight one "
            "stands in for λ = 0."
        )
    assert results.trained
    kind, columns = results.trained.odds.separation, quoted(results.trained.odds.separating, 8)
    cause = {
        "complete": (
            f"Complete separation: terms of {columns} sort every training row into its class"
        ),
        "quasi-complete": (
            f"Quasi-complete separation: terms of {columns} predict some training rows perfectly"
        ),
    }.get(kind, "The classes are separated, or may be")
    return (
        f"{cause}, so without a penalty there is no finite optimum. The ridge fit at λ = "
        f"{GUARD_LAMBDA:g} on standardised terms stands in for λ = 0."
    )


def _rows(prepared: Prepared) -> Iterator[str]:
    weight = prepared.schema.roles.weight
    if unused := prepared.rows - prepared.filtered - prepared.train_rows - prepared.test_rows:
        yield (
            f"Left out for having no label{' or a weight of 0' * bool(weight)}: "
            f"{count(unused, 'row')}."
        )
    if copies := int(prepared.copies.sum()):
        yield (
            f"{count(copies, 'row is a copy', 'rows are copies')} of others, beyond chance. "
            "Copies stay on one side of every split and fold, so they do not flatter the scores."
        )
    if weight and prepared.weight_kind == "survey":
        yield (
            f"“{weight.name}” is taken for survey weights: they are scaled to a mean of 1, and "
            "errors are robust. If they count cases, set data.weight_kind=counts."
        )
    elif weight:
        yield (
            f"“{weight.name}” is taken to count cases. If it holds survey weights, set "
            "data.weight_kind=survey."
        )
    if (
        prepared.weight_kind == "counts"
        and prepared.train_rows < 200
        and prepared.totals.sum() > 5 * prepared.train_rows
    ):
        yield (
            "A row is held out whole, whatever its weight, so the scores of so few, heavy rows "
            "are unreliable."
        )


def _columns(preparation: Preparation) -> Iterator[str]:
    schema = preparation.prepared.schema
    yield from map(_wild, preparation.wild[:MOST_WILD])
    if more := preparation.wild[MOST_WILD:]:
        yield f"Far-out values are also in {quoted(wild.column for wild in more)}."
    repeated = [name for name, why in schema.left_out.items() if why == "repeated identifier"]
    if repeated and not schema.roles.group:
        yield (
            f"“{repeated[0]}” looks like an id that several rows share, and is no input. If "
            f"those rows are of one person or case, set split.group={repeated[0]}, or the "
            "scores will be too good."
        )
    if unasked := [
        name
        for name, why in schema.left_out.items()
        if why not in ("dropped", "not kept", "repeated identifier")
    ]:
        yield f"Left out of the model: {quoted(unasked)}. The table of columns says why."
    if alike := [spellings.column for spellings in preparation.spellings if spellings.lookalikes]:
        yield (
            f"Some rare levels of {quoted(alike)} differ from a common one only in punctuation, "
            "and may be typing mistakes. The page lists them."
        )


def _wild(wild: WildValue) -> str:
    value, rows = f"{wild.value:.15g}", count(wild.rows, "row")
    if not (wild.is_code or wild.rows >= FEWEST_SHARING):
        return (
            f"“{wild.column}” has a value far from all its others, in {rows}. The page shows it. "
            "If it is a mistake, mend it or list it in data.missing."
        )
    return (
        f"“{wild.column}” is {value} in {rows}, far from its other values. If that stands for no "
        f"value, set data.missing={{{wild.column}:[{value}]}}."
    )
