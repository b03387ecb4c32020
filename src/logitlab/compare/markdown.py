"""A comparison as Markdown that fits one screen of a pull request."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from logitlab.compare.changes import ModelChanges
from logitlab.compare.comparison import SCORES, Comparison, Pair
from logitlab.compare.revisions import Revision, dvc
from logitlab.errors import UserError, listing
from logitlab.report.wording import (
    NOTHING,
    SCORE_NAMES,
    count,
    markdown,
    markdown_table,
    quoted,
    score,
    with_interval,
)

MOST_ROWS = 40


def verdict_text(found: Comparison) -> str:
    parts = [f"### Verdict: {found.verdict.replace('_', ' ')}", markdown(_reason(found))]
    title = "Same test rows" if found.rows else "Own test rows"
    rows = [
        [
            SCORE_NAMES[name],
            _value(test.base),
            _value(test.other),
            _difference(test),
            *_cv(found.cv[name]),
        ]
        for name, test in ((name, found.test[name]) for name in SCORES)
    ]
    if any(pair.base is not None or pair.other is not None for pair in found.cv.values()):
        difference = "Difference (95% interval)" if found.rows else "Difference"
        parts.append(
            markdown_table(
                [title, found.base, found.other, difference, "Cross-validated", "CV difference"],
                rows,
            )
        )
    settings = [f"{key} {_shown(a)} → {_shown(b)}" for key, (a, b) in found.settings.items()]
    lines = [f"Settings: {listing(settings, 6)}."] if settings else []
    if found.changes:
        lines += _summary(found.changes)
    if found.rows:
        lines.append(f"Predictions changed: {found.predictions_changed:,} of {found.rows:,}.")
    parts.append("\n".join(f"- {markdown(line)}" for line in lines))
    if found.changes and (detail := "\n\n".join(_detail(found.changes, found))):
        parts.append(_folded("The terms in detail", detail))
    return "\n\n".join(filter(None, parts))


def comment_text(found: Comparison, base: Revision, head: Revision) -> str:
    diffs = (
        _folded(f"dvc {kind} diff", _dvc_diff(kind, base, head)) for kind in ("params", "metrics")
    )
    return "\n\n".join([verdict_text(found), *diffs])


def _dvc_diff(kind: str, base: Revision, head: Revision) -> str:
    """From DVC's JSON, since its own Markdown does not escape the values."""
    try:
        files = json.loads(dvc(kind, "diff", "--json", base.commit or "", head.commit or ""))
    except UserError as error:
        return markdown(str(error))
    rows = [
        [
            file.removeprefix("reports/metrics/"),
            key,
            *(_shown(change.get(each)) for each in ("old", "new", "diff")),
        ]
        for file, changes in files.items()
        for key, change in changes.items()
    ]
    more = f"\n\nAnd {len(rows) - MOST_ROWS} more." if len(rows) > MOST_ROWS else ""
    return (
        markdown_table(["File", "Key", base.name, head.name, "Change"], rows[:MOST_ROWS]) + more
        if rows
        else "No change."
    )


def _reason(found: Comparison) -> str:
    if not (change := found.test["log_loss"].difference):
        return found.cause or ""
    rows = f"the {found.rows:,} rows that neither model was trained on"
    if found.verdict != "indistinguishable":
        return (
            f"{found.other} has a {'lower' if change.value < 0 else 'higher'} log loss than "
            f"{found.base} on {rows}, by more than chance explains."
        )
    why = (
        "within chance"
        if change.low <= 0 <= change.high
        else f"below diff.min_change ({found.min_change:g})"
    )
    accuracy, also = found.test["accuracy"].difference, ""
    if accuracy and (accuracy.high < 0 or accuracy.low > 0):
        also = (
            " But the decisions differ: accuracy clearly "
            f"{'fell' if accuracy.value < 0 else 'rose'}."
        )
    return (
        f"No real difference in the probabilities: on {rows}, the change in log loss is "
        f"{why}.{also}"
    )


def _summary(changes: ModelChanges) -> list[str]:
    before, after = changes.rows
    balance = [
        f"“{name}” {a:.1%} → {b:.1%}"
        for name, (a, b) in changes.class_shares.items()
        if f"{a:.1%}" != f"{b:.1%}"
    ]
    data = [
        *([f"rows {before:,} → {after:,}"] if before != after else []),
        *([f"class balance {listing(balance, 3)}"] if balance else []),
        *(
            f"columns {what} {quoted(names, 3)}"
            for what, names in (
                ("added", changes.columns_added),
                ("removed", changes.columns_removed),
                ("edited", changes.columns_edited),
            )
            if names
        ),
    ]
    terms = [
        f"{count(len(names), noun)} {what}"
        for names, noun, what in (
            (changes.terms_entered, "term", "entered"),
            (changes.terms_left, "term", "left"),
            (changes.signs_flipped, "sign", "flipped"),
        )
        if names
    ]
    return [
        f"Data: {'; '.join(data) or 'unchanged'}.",
        *([f"Model: {listing(terms)}."] if terms else []),
    ]


def _detail(changes: ModelChanges, found: Comparison) -> Iterator[str]:
    for title, names in (
        ("Entered", changes.terms_entered),
        ("Left", changes.terms_left),
        ("Flipped sign", changes.signs_flipped),
    ):
        if names:
            yield markdown(f"{title}: {quoted(names, 15)}.")
    if changes.largest_moves:
        moves = ([move.term, score(move.base), score(move.other)] for move in changes.largest_moves)
        yield markdown_table(
            ["Largest moves, in log odds per standard deviation", found.base, found.other], moves
        )


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _value(value: float | None) -> str:
    return NOTHING if value is None else score(value)


def _difference(pair: Pair) -> str:
    if pair.difference:
        return with_interval(pair.difference, signed=True)
    return (
        NOTHING
        if pair.base is None or pair.other is None
        else score(pair.other - pair.base, signed=True)
    )


def _cv(pair: Pair) -> Sequence[str]:
    return f"{_value(pair.base)} → {_value(pair.other)}", _difference(pair)


def _shown(value: Any) -> str:
    return (
        f"{value:.5g}"
        if isinstance(value, float)
        else json.dumps(value, ensure_ascii=False).strip('"')[:80]
    )
