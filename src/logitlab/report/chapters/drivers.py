"""What drives the shipped model: one chart of importance, and a panel for each effect."""

import numpy as np

from logitlab.analysis.shipped import Shipped
from logitlab.report.content import Chapter, panel
from logitlab.report.effect_panels import effect_panel
from logitlab.report.figures import lists
from logitlab.report.findings.drivers import MOST_DRIVERS
from logitlab.report.wording import of_how_many, outcome

MOST_BARS, MOST_PANELS, MOST_PLAIN_PANELS = 12, 24, 12


def chapter(shipped: Shipped) -> Chapter:
    out, views, model = Chapter("drivers", "What drives it"), shipped.effects, shipped.model
    if not views:
        out.say("The model has no effects.")
        return out
    most = MOST_PANELS if model.training.learned else MOST_PLAIN_PANELS
    most = MOST_DRIVERS if shipped.is_diffuse else most
    shown = {rank: view for rank, view in enumerate(views[:most], 1) if view.evidence}
    is_binary, top = len(model.classes) == 2, views[:MOST_BARS]
    event = (
        outcome(model.target, model.classes[1])
        if is_binary
        else "a class against the average class"
    )
    out.say(
        f"Each effect's panel shows by how much it multiplies the odds of {event}, all else being "
        "equal, with its 95% band. At ×1 it does nothing. Grey bars show where the training rows "
        "lie.",
        "Crosses show the plain rate of those rows, with nothing held equal." * is_binary,
        "A pair's panel shows what comes on top of its two columns' own effects."
        * any(len(view.axes) > 1 for view in shown.values()),
        f"tables/effects.csv has the other {len(views) - len(shown):,} effects too."
        * (len(shown) < len(views)),
        "All of this is association, not cause.",
    )
    names, kinds = [view.name for view in top], [view.kind for view in top]
    out.figure(
        "train/importance",
        of_how_many(len(top), len(views), "effect")
        + "How far each effect moves the log odds over the training rows.",
        panel(
            lists.bars,
            "Importance",
            "Standard deviation of its log odds",
            names,
            np.array([view.importance for view in top]),
            kinds,
        ),
    )
    out.figure(
        "train/effects",
        "",
        *(effect_panel(view, model.classes, f"effect-{rank}") for rank, view in shown.items()),
    )
    return out
