"""How new rows differ from the training rows."""

from logitlab.analysis.drifting import LEAST_ODDS_RATIO, LEAST_PSI, Watched
from logitlab.analysis.evaluation import Evaluation
from logitlab.report.content import Chapter, Panel, panel
from logitlab.report.figures import lists
from logitlab.report.wording import p_value, percent, score

MOST_PANELS, FEWEST_PANELS, MOST_BARS, MOST_MOVES = 12, 3, 14, 12


def chapter(evaluation: Evaluation) -> Chapter:
    out, changes = Chapter("drift", "Drift"), evaluation.changes
    whole = [*filter(None, (changes.score, changes.labels))]
    out.say(
        "The population stability index (PSI) measures how far the rows' shares of some ranges or "
        "levels have moved since training. What chance alone would give is taken off. A column has "
        f"drifted if its PSI is above {LEAST_PSI}, and chance cannot explain that among so many "
        "columns. A date moves on by itself, so it is watched only for gaps, and for years that "
        f"are decades off. The labels have drifted if a class's odds have changed by a factor of "
        f"{LEAST_ODDS_RATIO}, beyond chance."
    )
    drifted = sum(column.has_drifted for column in changes.columns)
    shown = changes.columns[: min(max(drifted, FEWEST_PANELS), MOST_PANELS)]
    out.figure("columns", "The columns that changed most.", *map(_shares, shown))
    if changes.score:
        what = "probability" if len(evaluation.model.classes) == 2 else "likeliest class"
        out.figure("predictions", f"The rows, by their {what}.", _shares(changes.score, what))
    if changes.labels:
        out.figure("labels", "The rows with a label, by their class.", _shares(changes.labels))
    out.table(
        "The predictions, the labels and each column",
        ["Column", "PSI", "p", "Verdict", "Grew most", "At training", "Now"],
        map(_line, sorted([*whole, *changes.columns], key=lambda watched: not watched.has_drifted)),
    )
    _moves(out, evaluation)
    return out


def rows_chapter(evaluation: Evaluation) -> Chapter:
    out = Chapter("rows", "The rows")
    counts = {
        "With a label": evaluation.labelled,
        "Without a label": evaluation.rows - evaluation.labelled,
        "Left out by data.where, or by a weight of 0": evaluation.left_out,
    }
    out.table(
        f"The rows of {evaluation.table}",
        ["Which", "Rows"],
        ([name, f"{rows:,}"] for name, rows in counts.items() if rows),
    )
    by_column = zip(evaluation.model.columns, evaluation.strangers.tolist(), strict=True)
    out.table(
        "Values that the training rows give no good answer for",
        ["Column", "Unseen or rare levels", "Gaps, where training had none", "Far out of range"],
        ([column.name, *map("{:,}".format, rows)] for column, rows in by_column if any(rows)),
    )
    return out


def _line(watched: Watched) -> list[str]:
    drift, at = watched.drift, watched.most_grown
    return [
        watched.name,
        score(drift.beyond_chance),
        p_value(drift.p_value),
        "drifted" if watched.has_drifted else "steady",
        watched.bins[at],
        percent(drift.before[at]),
        percent(drift.after[at]),
    ]


def _shares(watched: Watched, title: str = "") -> Panel:
    before, after = watched.drift.before, watched.drift.after
    by_change = (-abs(after - before)).argsort(kind="stable")
    shown = sorted(by_change[(before + after)[by_change] > 0][:MOST_BARS].tolist())
    names = [watched.bins[at] for at in shown]
    return panel(
        lists.before_and_after,
        title.capitalize() or watched.name,
        names,
        before[shown],
        after[shown],
    )


def _moves(out: Chapter, evaluation: Evaluation) -> None:
    moves = evaluation.changes.moves[:MOST_MOVES]
    out.heading("Which columns moved the predictions?", "moves")
    out.say(
        "Every effect averages 0 over the training rows, so its mean over these rows is how far it "
        "has moved the log odds. A change of its spread moves them apart, or together. The two "
        "columns of a pair share its move."
    )
    out.table(
        "The largest moves, in log odds",
        ["Column", "For the class", "Mean", "Spread"],
        ([move.column, move.towards, score(move.log_odds), score(move.spread)] for move in moves),
    )
