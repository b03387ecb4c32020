"""k principal components against k selected terms, as inputs to the classifier."""

from dataclasses import replace

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.fitting.study import Study
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit
from logitlab.reduction.pca import Components
from logitlab.scoring.held_out import held_out_scores

# As a share of J. These fits are only drawn.
TOLERANCE = 1e-6


def auc_of_components(study: Study, components: Components, counts: Ints, lam: float) -> Floats:
    """Held-out ROC AUC (folds, counts), with the first so many components of the study's design."""
    axes = components.axes[: counts.max()] / components.scale
    study = replace(study, design=study.design.transformed(lambda x: axes @ x))
    folds = study.folds
    objective = Objective.of(study.design, lam, train=folds.train)
    fits, theta = [], None
    for count in counts:
        free = np.broadcast_to(np.arange(1 + len(axes)) <= count, objective.free.shape)
        fits.append(theta := fit(replace(objective, free=free), TOLERANCE, theta).theta)
    return held_out_scores(study.design, np.stack(fits, axis=1), folds.held, "roc_auc")
