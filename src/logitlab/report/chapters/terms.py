"""How the columns became terms."""

from logitlab.evaluation.prepared import Prepared
from logitlab.features.mapping import Mapping
from logitlab.report.wording import count, quoted
from logitlab.report.writer import Writer
from logitlab.settings import Features


def write(out: Writer, mapping: Mapping, prepared: Prepared, features: Features) -> None:
    out.metrics({"terms": len(mapping.terms)})
    encodings = mapping.encodings
    used = {each.column.name for each in encodings}
    constant = [each.name for each in prepared.schema.inputs if each.name not in used]
    has_numbers = any(each.numbers for each in encodings)
    filled = [each.column.name for each in encodings if each.missing and each.numbers]
    pooled = [each.column.name for each in encodings if each.pooled]
    out.say(
        f"The model has an intercept and {count(len(mapping.terms), 'term')}, made from "
        f"{count(len(encodings), 'column')}.",
        (
            ("Numbers are standardised." if features.scale else "Numbers keep their own units.")
            if has_numbers
            else ""
        ),
        (
            f"Every product of numbers up to degree {features.degree} is a term."
            if not mapping.is_linear
            else ""
        ),
        (
            "Numbers with enough different values also get a smooth curve."
            if features.splines
            else ""
        ),
        (
            f"Missing values of {quoted(filled)} take the median, and a term marks them."
            if filled
            else ""
        ),
        (f"The rare levels of {quoted(pooled)} are pooled as (other)." if pooled else ""),
        (f"Left out as constant in the training rows: {quoted(constant)}." if constant else ""),
    )
    by_column: dict[int, list[str]] = {}
    for term, owner in zip(mapping.terms, mapping.owners, strict=True):
        by_column.setdefault(int(owner), []).append(term.name)
    out.table(
        "The terms, by their first column",
        ["Column", "Terms", "Names"],
        (
            [
                mapping.columns[at],
                str(len(names)),
                ", ".join(names[:6]) + (", …" if len(names) > 6 else ""),
            ]
            for at, names in by_column.items()
        ),
        folded=True,
    )
