"""A comparison as Markdown. What is not folded fits one screen of a pull request."""

import json
from collections.abc import Iterator
from typing import Any

from logitlab.compare.changes import ModelChanges, Move
from logitlab.compare.comparison import Comparison
from logitlab.compare.revisions import Revision, dvc
from logitlab.compare.verdict import DECISIONS, Evidence, Pair
from logitlab.errors import UserError, listing
from logitlab.report.alarms import TITLES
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

MOST_ROWS, MOST_LETTERS, TOLD_EFFECTS, TOLD_SETTINGS = 60, 80, 4, 5
IN_A_SENTENCE = SCORE_NAMES | {"log_loss": "log loss", "accuracy": "accuracy"}


def verdict_text(comparison: Comparison, project: str = "") -> str:
    """`project` is its folder, in a repository that may have several."""
    alarms = [
        f"> **New alarm: {TITLES.get(alarm.kind) or markdown(alarm.kind)}**"
        + (markdown(f": {quoted(alarm.columns, 3)}.") if alarm.columns else ".")
        for alarm in comparison.alarms
    ]
    failed = f"**The check fails**, since diff.fail_on has {listing(comparison.failed)}."
    parts = [
        "\n>\n".join(alarms),
        f"### Verdict: {comparison.verdict.replace('_', ' ')}"
        + (markdown(project).join([" (", ")"]) if project else ""),
        markdown(
            _reason(comparison, comparison.evidence)
            if comparison.evidence
            else comparison.cause or ""
        ),
        failed if comparison.failed else "",
        _scores(comparison),
        "\n".join(f"- {markdown(line)}" for line in _summary(comparison)),
    ]
    if comparison.changes and (moves := comparison.changes.largest_moves):
        header = ["Effect", "Change", "Size", comparison.base, comparison.other]
        rows = [
            [move.term[:MOST_LETTERS], _how(move), *map(_value, (move.size, move.base, move.other))]
            for move in moves
        ]
        note = "Standard deviations of the log odds: of the change, and of the effect on each side."
        parts.append(_folded("The effects that changed", f"{note}\n\n{_table(header, rows)}"))
    return "\n\n".join(filter(None, parts))


def comment_text(comparison: Comparison, base: Revision, head: Revision, project: str) -> str:
    # A difference between scores of other rows would read as a win or a loss.
    has_same_rows = bool(comparison.evidence and comparison.evidence.fold_rows)
    return "\n\n".join(
        [
            verdict_text(comparison, project),
            _dvc_diff("params", base, head, subtracts=True),
            _dvc_diff("metrics", base, head, subtracts=has_same_rows),
        ]
    )


def _reason(comparison: Comparison, evidence: Evidence) -> str:
    change, rows = evidence.change, f"{comparison.rows:,} rows that neither model was trained on"
    if evidence.fold_rows:
        rows += f" and {evidence.fold_rows:,} in the same folds"
    name = IN_A_SENTENCE[comparison.score]
    measured = f"the change in {name} is {with_interval(change, signed=True)}, over {rows}."
    if comparison.verdict != "indistinguishable":
        return f"{comparison.other} is {comparison.verdict} than {comparison.base}: {measured}"
    is_clear = change.low > 0 or change.high < 0
    if evidence.is_precise or max(-change.low, change.high) <= comparison.min_change:
        lead, why = "No real difference", ""
    else:
        lead, why = "Too few rows to tell", " A change that matters is not ruled out."
    if is_clear and abs(change.value) <= comparison.min_change:
        lead, why = (
            "No real difference",
            f" That is below diff.min_change ({comparison.min_change:g}).",
        )
    elif is_clear:
        lead, why = "Too few rows to tell", " The test rows do not bear the folds out."
    moved = [
        f"{name} {'fell' if difference.value < 0 else 'rose'}"
        for name in ("accuracy", *DECISIONS)
        if name != comparison.score
        and (difference := comparison.test[name].difference)
        and difference.low * difference.high > 0
    ]
    return f"{lead}: {measured}{why}" + (
        f" But the decisions differ: {listing(moved)}." if moved else ""
    )


def _scores(comparison: Comparison) -> str:
    if all(pair.base is None and pair.other is None for pair in comparison.cv.values()):
        return ""
    whose = f"of “{comparison.positive}”" if comparison.positive else "(mean of the classes)"
    names = SCORE_NAMES | {name: f"{name.title()} {whose}" for name in DECISIONS}
    shown = dict.fromkeys([comparison.score, "log_loss", "roc_auc", "accuracy", *DECISIONS])
    header = [
        "Same test rows" if comparison.rows else "Own test rows",
        comparison.base,
        comparison.other,
    ]
    header += ["Difference (95% interval)"] * bool(comparison.rows) + ["Cross-validated"]
    has_folds = any(pair.difference for pair in comparison.cv.values())
    rows = []
    for name in filter(comparison.test.__contains__, shown):
        test, cv = comparison.test[name], comparison.cv.get(name)
        row = [names[name], _value(test.base), _value(test.other)]
        row += [_difference(test)] * bool(comparison.rows)
        row += [f"{_value(cv.base)} → {_value(cv.other)}" if cv else ""]
        rows.append(row + [_difference(cv) if cv else ""] * has_folds)
    return markdown_table(header + ["CV difference"] * has_folds, rows)


def _summary(comparison: Comparison) -> Iterator[str]:
    if settings := comparison.settings.items():
        told = [f"{key} {_shown(a)} → {_shown(b)}" for key, (a, b) in settings]
        yield f"Settings: {listing(told, TOLD_SETTINGS)}."
    if changes := comparison.changes:
        yield f"Data: {'; '.join(_data(changes)) or 'unchanged'}."
        effects = [f"“{move.term[:MOST_LETTERS]}” {_how(move)}" for move in changes.largest_moves]
        if effects or comparison.rows:
            yield f"Effects: {listing(effects, TOLD_EFFECTS) or 'unchanged'}."
    if comparison.rows:
        yield f"Predictions changed: {comparison.predictions_changed:,} of {comparison.rows:,}."


def _data(changes: ModelChanges) -> Iterator[str]:
    before, after = changes.rows
    if before != after:
        yield f"training rows {before:,} → {after:,}"
    shares = {name: (f"{a:.1%}", f"{b:.1%}") for name, (a, b) in changes.class_shares.items()}
    if balance := [f"“{name}” {a} → {b}" for name, (a, b) in shares.items() if a != b]:
        yield f"class balance {listing(balance, 3)}"
    for what in ("added", "removed", "edited"):
        if names := getattr(changes, f"columns_{what}"):
            yield f"columns {what} {quoted(names, 3)}"
    if changes.labels_edited:
        yield f"{count(changes.labels_edited, 'label')} edited"


def _how(move: Move) -> str:
    before, after = move.kinds
    return f"{move.how} ({before} → {after})" if before and after and before != after else move.how


def _dvc_diff(kind: str, base: Revision, head: Revision, subtracts: bool) -> str:
    """From DVC's JSON, since its own Markdown does not escape the values."""
    title = f"dvc {kind} diff"
    columns = {"old": base.name, "new": head.name} | ({"diff": "Change"} if subtracts else {})
    try:
        files = json.loads(dvc(kind, "diff", "--json", base.commit or "", head.commit or ""))
    except UserError as error:
        return _folded(title, markdown(str(error)))
    rows = sorted(
        [
            file.removeprefix("reports/metrics/"),
            key,
            *(_shown(change[side]) if side in change else "" for side in columns),
        ]
        for file, changes in files.items()
        for key, change in changes.items()
    )
    return _folded(
        title, _table(["File", "Key", *columns.values()], rows) if rows else "No change."
    )


def _table(header: list[str], rows: list[list[str]]) -> str:
    more = f"\n\nAnd {len(rows) - MOST_ROWS:,} more." if len(rows) > MOST_ROWS else ""
    return markdown_table(header, rows[:MOST_ROWS]) + more


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _value(value: float | None) -> str:
    return NOTHING if value is None else score(value)


def _difference(pair: Pair) -> str:
    return with_interval(pair.difference, signed=True) if pair.difference else NOTHING


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.5g}"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= MOST_LETTERS else f"{text[:MOST_LETTERS]}…"
