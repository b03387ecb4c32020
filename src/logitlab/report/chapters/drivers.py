"""What drives the shipped model: one chart of importance, and a panel for each effect."""

import numpy as np

from logitlab.analysis.shipped import Shipped
from logitlab.report.content import Chapter, panel
from logitlab.report.effect_panels import effect_panel
from logitlab.report.figures import lists
from logitlab.report.wording import of_how_many

MOST_BARS, MOST_PANELS, MOST_PLAIN_PANELS = 12, 24, 12


def chapter(shipped: Shipped) -> Chapter:
    out, views, classes = (
        Chapter("drivers", "What drives it"),
        shipped.effects,
        shipped.model.classes,
    )
    if not views:
        out.say("The model has no effects.")
        return out
    top = views[:MOST_BARS]
    importance = np.array([view.importance for view in top])
    out.figure(
        "train/importance",
        of_how_many(len(top), len(views), "effect")
        + (
            "How far each effect moves the log odds over the training rows. It shows association, "
            "not cause."
        ),
        panel(
            lists.bars,
            "Importance",
            "Standard deviation of its log odds",
            [view.name for view in top],
            importance,
            [view.kind for view in top],
        ),
    )
    most = MOST_PANELS if shipped.model.training.learned else MOST_PLAIN_PANELS
    shown = [(rank, view) for rank, view in enumerate(views[:most], 1) if view.evidence]
    outcome = f"“{classes[1]}”" if len(classes) == 2 else "a class"
    out.figure(
        "train/effects",
        f"Each panel shows by how much an effect multiplies the odds of {outcome}, all else being "
        "equal, with its 95% band. At ×1 it does nothing. Grey bars show where the training rows "
        "lie"
        + (
            ", and crosses show the plain rate of those rows, with nothing held equal. "
            if len(classes) == 2
            else ". "
        )
        + "A pair's panel shows what comes on top of its two columns' own effects. "
        * any(len(view.axes) > 1 for _, view in shown)
        + f"The other {len(views) - len(shown):,} effects are in tables/effects.csv."
        * (len(shown) < len(views)),
        *(effect_panel(view, classes, f"effect-{rank}") for rank, view in shown),
    )
    return out
