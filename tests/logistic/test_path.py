"""The shortcuts that a learned model's fits take, against fits without them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import synthetic, visits, worked

from logitlab.analysis.sweep import Swept
from logitlab.dataset.splits import Folds
from logitlab.logistic import design as design_module
from logitlab.logistic.bends import Around
from logitlab.logistic.design import Design
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import path
from logitlab.scoring.held_out import held_out_scores


@pytest.mark.parametrize("classes", [2, 3])
def test_the_segments_hessians_add_up_to_each_folds(classes):
    (X, y), random = synthetic(300, 4, classes), np.random.default_rng(0)
    design = Design.from_arrays(X, y, random.uniform(0, 2, 300), np.arange(300) % 4)
    objective = Objective.of(design, 1.0, train=Folds.of(4).whole_and_train)
    theta = random.normal(size=(design.outputs, 5))
    ours = Around(design, theta, np.arange(5)).bends(objective.share * design.totals.sum(axis=1))
    expected = objective.hessians(np.tile(theta, (5, 1, 1)))
    assert_allclose([bend.blocks for bend in ours], expected, atol=1e-6)


@pytest.mark.parametrize(("target", "rough_cells"), [("y", 0), ("tier", np.inf)])
def test_a_learned_models_path_is_near_the_exact_one(target, rough_cells, monkeypatch):
    monkeypatch.setattr(design_module, "ROUGH_CELLS", rough_cells)
    frame = visits(1500).drop(columns={"y", "tier"} - {target})
    workspace = worked(frame, target, {"split.folds": 2}, "sweep-lambda")
    swept, study = workspace.load(Swept), workspace.problem.study(0.0)
    exact = [fits.theta for fits in path(study.objective(1.0), swept.lambdas.tolist())]
    losses = held_out_scores(study.design, np.stack(exact, 1)[1:], study.folds.held, "log_loss")
    print(target, "largest difference in log loss:", np.abs(swept.losses - losses).max())
    assert_allclose(swept.losses, losses, atol=5e-4)
    assert_allclose(swept.theta[0], exact[swept.lambdas.tolist().index(swept.best)][0], atol=1e-4)
