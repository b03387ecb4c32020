"""k principal components against k selected terms, as inputs to the classifier."""

from dataclasses import replace

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.evaluation.scores import held_out
from logitlab.evaluation.study import Study
from logitlab.logistic.newton import SCORING
from logitlab.logistic.path import fit
from logitlab.reduction.pca import Components


def auc_of_components(study: Study, components: Components, counts: Ints, lam: float) -> Floats:
    """Held-out ROC AUC (folds, counts), with the first so many components of the study's design."""
    axes = components.axes[: counts.max()] / components.scale
    study = replace(study, design=study.design.transformed(lambda x: axes @ x))
    objective, folds = study.objective(lam, study.folds.train), study.folds
    fits, theta = [], None
    for count in counts:
        free = np.broadcast_to(np.arange(1 + len(axes)) <= count, objective.free.shape)
        fits.append(theta := fit(replace(objective, free=free), SCORING, theta).theta)
    return held_out(study.design, np.stack(fits, axis=1), folds.held, "roc_auc")
