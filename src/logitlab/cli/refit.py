"""`logitlab refit`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from logitlab.analysis.refitting import Refit, refit
from logitlab.cli.new_rows import inputs, opened, settings_of
from logitlab.model import Model, file
from logitlab.model.strangers import notes
from logitlab.report.wording import count, number, percent, quoted
from logitlab.runner.output import whole_or_nothing

MOST_NAMED = 3
# An effect's importance is said to have changed from so many log odds.
LEAST_CHANGE = 0.1


def main(arguments: Namespace) -> None:
    settings, model = settings_of(arguments), Model.load(arguments.model)
    with (
        whole_or_nothing(Path(arguments.out), inputs(arguments)) as out,
        opened(model, Path(arguments.table), settings) as table,
    ):
        renewed = refit(model, table, settings.engine.most_cells)
        out.write(file.encode(renewed.model))
    for note in notes(model, renewed.strangers):
        print(note, file=sys.stderr)
    print(*_changes(model, renewed), sep="\n")
    print(
        f"{arguments.out} has no test score of its own. `logitlab evaluate` scores it on later "
        "rows."
    )


def _changes(old: Model, renewed: Refit) -> Iterator[str]:
    new = renewed.model
    yield (
        f"Refitted {count(len(old.effects), 'effect')} to {count(new.training.rows, 'row')}. "
        f"The prediction changes for {percent(renewed.changed)} of them."
    )
    if renewed.unlabelled:
        yield f"Left out for want of a label: {count(renewed.unlabelled, 'row')}."
    if renewed.left_out:
        yield f"Left out by data.where, or by a weight of 0: {count(renewed.left_out, 'row')}."
    if renewed.stands_in:
        yield "λ = 0 has no finite fit to these rows, so one with a slight penalty stands in."
    now = {effect.name: effect.importance or 0.0 for effect in new.effects}
    if gone := [effect.name for effect in old.effects if effect.name not in now]:
        yield f"These rows give no effect to {quoted(gone)}."
    then = {effect.name: effect.importance for effect in old.effects if effect.importance}
    changes = {name: abs(now[name] - then[name]) for name in then if name in now}
    for name in sorted(changes, key=changes.__getitem__, reverse=True)[:MOST_NAMED]:
        if changes[name] >= LEAST_CHANGE:
            yield (
                f"The importance of “{name}” goes from {number(then[name], 2)} to "
                f"{number(now[name], 2)}."
            )
