"""Draws the README's figure, from a made-up table: `python docs/effects.py`."""

from pathlib import Path

import numpy as np
import pandas as pd

import logitlab

random, rows = np.random.default_rng(0), 8000
table = pd.DataFrame(
    {
        "age": random.normal(46, 14, rows).clip(18, 85).round(),
        "months": random.uniform(0, 72, rows).round(1),
        "price": random.normal(60, 15, rows).round(2),
        "region": random.choice(["east", "north", "south", "west", "islands"], rows),
        "contract": random.choice(["monthly", "yearly"], rows),
    }
)
is_monthly = table.contract == "monthly"
score = 2.5 * np.exp(-table.months / 10) + ((table.age - 46) / 22) ** 2 + 0.8 * is_monthly
score += (table.price - 60) * np.where(is_monthly, 0.05, 0.01)
score += table.region.map({"east": 0, "north": 0.3, "south": -0.4, "west": 0.1, "islands": 0.7})
table["churn"] = np.where(score + random.logistic(size=rows) > 2.2, "yes", "no")
logitlab.run(table, "churn").figures["effects"].save(Path(__file__).with_suffix(".png"))
