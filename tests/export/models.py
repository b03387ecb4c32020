"""Seeded random models of every shape that `model.json` can hold, and rows to score with them."""

import datetime

import numpy as np
import pandas as pd

from logitlab.blocks import Threads
from logitlab.features.axes import DATE_PARTS, Axis
from logitlab.model import Model
from logitlab.model.effect import Effect, Product
from logitlab.model.provenance import Training
from logitlab.settings import Data, Split
from logitlab.tables.column import Column, FileLayout, Roles
from logitlab.tables.frames import from_frame, read_frame
from logitlab.tables.roles import assign
from logitlab.tables.table import Table
from logitlab.tables.words import Words, merged

AWKWARD = [
    "it's",
    'say "hi"',
    "back\\slash\\",
    "\\'); DROP TABLE t; --",
    "*/ 1 /*",
    "-- no",
    "Öl größer",
    "ΟΔΟΣ",
    "日本語 😀",
    "{x} %s :a ? $1",
    "`tick`",
    '"""',
    "select",
    "arg0",
    "log_odds",
    "row",
    "1st",
    "long " * 9 + "a",
    "long " * 9 + "b",
]
RANGES = {"year": (2015, 2025), "season": (1, 13), "weekday": (1, 7), "hour": (0, 24)}


def model_of(columns, effects, classes=("no", "yes"), intercept=None, threshold=0.5, thresholds=()):
    layout = FileLayout([raw.name for column in columns for raw in column.raw], True)
    return Model(
        format_version=2,
        kind="trained",
        target="y",
        classes=list(classes),
        threshold=threshold,
        lam=1.0,
        l1_ratio=0.0,
        intercept=intercept or [0.1] * outputs_of(classes),
        columns=list(columns),
        effects=list(effects),
        training=Training(100, dict.fromkeys(classes, 50), layout, Roles(), Split(), 0),
        class_thresholds=list(thresholds),
    )


def outputs_of(classes):
    return 1 if len(classes) == 2 else len(classes)


def tabled(random, *axes, outputs=1, size=0.5):
    shape = (outputs,) * (outputs > 1) + tuple(axis.slots for axis in axes)
    kind = "pair" if len(axes) > 1 else "curve" if axes[0].knots else "levels"
    values = random.normal(0, size, shape).round(6).tolist()
    return Effect(" × ".join(axis.name for axis in axes), kind, axes, log_odds=values)


def line(name, slope=1.0):
    """Of 0 at 0, and of −0.25 where the value is missing."""
    axis = Axis(name, knots=(0.0, 1.0), extends=True)
    return Effect(name, "line", (axis,), log_odds=[0.0, slope, -0.25])


def number_axis(random, name, part=None, low=-2, high=2):
    knots = np.unique(np.r_[low, random.uniform(low, high, random.integers(6)).round(1), high])
    center, scale = (low + high) / 2, (high - low) / 2
    extends = bool(random.integers(2)) and len(knots) < 4
    return Axis(name, part, tuple(knots.tolist()), extends, center, scale, fill=low + 0.3)


def random_case(seed, rows=60):
    """A model, and a frame with gaps, unseen levels and values beyond the knots."""
    random = np.random.default_rng(seed)
    names = random.permutation(AWKWARD).tolist()
    classes = [["no", "yes"], ["0", "1"], ["False", "True"], ["1.5", "2", "3"], AWKWARD[:7]][
        seed % 5
    ]
    outputs = outputs_of(classes)
    kinds = ["number", "number", "number", "category", "category", "date", "time", "presence"]
    columns = [Column(name, kind) for name, kind in zip(names, kinds, strict=False)]
    numbers = [number_axis(random, name) for name in names[:3]]
    axes = [
        *numbers,
        Axis(names[3], levels=tuple(names[:12]), pooled=True),
        Axis(names[4], levels=("a", "A", "b b"), exact=True),
        *(number_axis(random, names[5], part, *RANGES.get(part, (-1, 1))) for part in DATE_PARTS),
        number_axis(random, names[6], "hour", 0, 24),
        Axis(names[7], "presence", (0.0, 1.0)),
    ]
    pairs = [(0, 1), (2, 3), (4, 0), (3, 4), random.choice(len(axes), 2, replace=False)]
    effects = [tabled(random, axis, outputs=outputs) for axis in axes]
    effects += [tabled(random, axes[a], axes[b], outputs=outputs) for a, b in pairs]
    products = [
        Product(tuple(random.integers(4, size=3).tolist()), random.normal(0, 0.1, outputs).tolist())
        for _ in range(3)
    ]
    effects.append(Effect("powers", "product", tuple(numbers), products=tuple(products)))
    thresholds = random.uniform(0.1, 1, outputs).tolist() if outputs > 1 and seed % 2 else []
    intercept = random.normal(size=outputs).tolist()
    model = model_of(columns, effects, classes, intercept, random.uniform(0.2, 0.8), thresholds)

    seconds = random.uniform(-1e8, 2e9, rows).round(seed % 3 * 3)
    cells = [
        random.normal(0, 1.5, rows),
        random.normal(0, 1.5, rows).round(1),
        pd.array(random.integers(-3, 4, rows), "Int64"),
        random.choice([*AWKWARD, "", "?"], rows),
        random.choice(["a", "A", "B b", " b\n b\t"], rows),
        pd.to_datetime((seconds * 1e6).astype(np.int64), unit="us"),
        [datetime.time(*random.integers([24, 60, 60])) for _ in range(rows)],
        random.choice(["x", " ", "0"], rows),
    ]
    frame = pd.DataFrame(dict(zip(names, cells, strict=False)))
    return model, frame.mask(random.random(frame.shape) < 0.1)


def derived_model(frame, derive, **settings):
    """With a random effect of each derived column, as training would read it from `frame`."""
    random = np.random.default_rng(0)
    table = Table.of(from_frame(frame), Data(derive=derive, **settings), Threads())
    columns = [column for column in assign(table, Split()).inputs if column.expression]
    effects = []
    for column, values in zip(columns, read_frame(frame, columns).values(), strict=True):
        if isinstance(values, Words):
            levels = tuple(level for level in merged(values.counts(), column.exact) if level)
            axis = Axis(column.name, levels=levels[:8], exact=column.exact)
        else:
            known = np.nan_to_num(values)
            axis = Axis(column.name, knots=(float(known.min()) - 1, float(known.max()) + 1))
        effects.append(tabled(random, axis, size=0.3))
    return model_of(columns, effects)
