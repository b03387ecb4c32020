import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from support import build, customers, shared

from logitlab.evaluation.odds import infer

FORMULA = "y ~ age + income + balance + C(city) + C(member)"
ORDER = [0, 4, 5, 6, 1, 2, 3]  # statsmodels puts the categories first


def odds_of(table, folder, features=None, split=None, groups=None, **data):
    built = build(table, folder, features, split={"test_size": 0, **(split or {})}, **data)
    mapping = built.mapping
    found = infer(built.study, mapping.owners, mapping.per_unit, groups, False, 0)
    return found, mapping


def assert_matches(found, peer, order=ORDER):
    ours = [found.value, found.error, found.low, found.high, found.p_value]
    theirs = np.array([peer.params, peer.bse, *np.asarray(peer.conf_int()).T, peer.pvalues])
    assert_allclose(ours, theirs[:, order], rtol=1e-6)


def test_plain_weighted_and_grouped_estimates_match_statsmodels(tmp_path):
    frame = customers(600).assign(y=lambda f: (f.Churn == "yes") * 1).drop(columns="Churn")
    assert_matches(
        odds_of(frame, tmp_path, target="y")[0].estimates, smf.logit(FORMULA, frame).fit(disp=0)
    )
    extra = np.random.default_rng(0).integers(1, 50, 600)
    weighted = smf.glm(
        FORMULA, frame, family=sm.families.Binomial(), freq_weights=extra % 3 + 1
    ).fit(tol=1e-14)
    assert_matches(
        odds_of(frame.assign(w=extra % 3 + 1), tmp_path, target="y", weight="w")[0].estimates,
        weighted,
    )
    grouped = smf.logit(FORMULA, frame).fit(disp=0, cov_type="cluster", cov_kwds={"groups": extra})
    assert_matches(
        odds_of(frame.assign(g=extra), tmp_path, target="y", split={"group": "g"}, groups=49)[
            0
        ].estimates,
        grouped,
    )


def test_survey_weights_get_robust_errors_whatever_their_scale(tmp_path):
    frame = customers(600).assign(y=lambda f: (f.Churn == "yes") * 1).drop(columns="Churn")
    weight = np.random.default_rng(0).uniform(0.5, 5, 600)
    peer = smf.glm(FORMULA, frame, family=sm.families.Binomial(), var_weights=weight).fit(
        tol=1e-14, cov_type="HC0"
    )
    for unit in (1e-3, 1e3):
        assert_matches(
            odds_of(frame.assign(w=weight * unit), tmp_path, target="y", weight="w")[0].estimates,
            peer,
        )


def test_three_classes_match_statsmodels(tmp_path):
    frame = customers(600)[["age", "balance", "city"]]
    found = odds_of(frame, tmp_path, target="city")[0].estimates
    peer = sm.MNLogit(frame.city, sm.add_constant(frame[["age", "balance"]])).fit(disp=0)
    assert_allclose(
        [found.value, found.error],
        [peer.params.T.values.ravel(), peer.bse.T.values.ravel()],
        rtol=1e-6,
    )


def test_the_published_r_output(tmp_path):
    found = odds_of(shared("binary.csv"), tmp_path, target="admit", categorical=["rank"])[
        0
    ].estimates
    assert_allclose(
        found.value, [-3.989979, 0.002264, 0.804038, -0.675443, -1.340204, -1.551464], atol=1e-6
    )
    assert_allclose(
        found.error, [1.139951, 0.001094, 0.331819, 0.316490, 0.345306, 0.417832], atol=1e-6
    )


def test_the_reference_can_be_set_and_collinear_terms_are_named(tmp_path):
    frame = customers().assign(total=lambda f: f.income + f.balance)
    found, mapping = odds_of(frame, tmp_path, target="Churn", reference={"city": "new york"})
    names = np.array(["intercept", *mapping.names])
    assert [name for name in names[found.columns] if "city" in name] == [
        "city=Köln",
        "city=São Paulo",
    ]
    assert {
        names[term + 1]: list(names[1:][others])
        for term, others in found.collinear.partners.items()
    } == {"total": ["income", "balance"]}


def test_too_many_terms_get_a_reason_instead(tmp_path):
    found, _ = odds_of(customers(60), tmp_path, {"degree": 3}, target="Churn")
    assert found.estimates is None
    assert "for 22 terms" in found.withheld


@pytest.mark.parametrize(
    ("file", "target", "features", "kind", "column"),
    [
        ("ex2data2.txt", "c3", {"degree": 6, "scale": False}, "none", None),
        ("mushrooms.csv", "type", {}, "complete", "odor"),
    ],
)
def test_separation_in_real_tables(file, target, features, kind, column, tmp_path):
    found, mapping = odds_of(shared(file), tmp_path, features, target=target)
    assert found.separation == kind
    if column:
        assert column in {mapping.columns[mapping.owners[term]] for term in found.separating}
        assert np.isfinite([found.estimates.low, found.estimates.high]).all()
