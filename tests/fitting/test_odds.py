import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.stats import chi2
from support import customers, shared, worked

from logitlab.analysis.training import Trained

COLUMNS = ["age", "income", "balance", "city", "member"]
FORMULA = f"y ~ {' + '.join(COLUMNS)}"
BINOMIAL = sm.families.Binomial()


@pytest.fixture
def frame():
    table = customers(600).drop(columns="customer")
    return table.assign(y=(table.pop("Churn") == "yes") * 1)


def trained(table, target="y", settings=None):
    settings = {"split.test_size": 0, "split.folds": 2} | (settings or {})
    return worked(table, target, settings, "train-logreg").load(Trained)


def odds_of(*arguments, **options):
    return trained(*arguments, **options).odds


def by_peers_name(odds):
    def renamed(term):
        column, _, level = term.partition("=")
        return f"{column}[T.{level}]" if level else column

    return {
        ":".join(map(renamed, ratio.term.split("*"))).replace("intercept", "Intercept"): ratio
        for ratio in odds.ratios
    }


def assert_matches(odds, peer):
    ratios = by_peers_name(odds)
    assert set(ratios) == set(peer.params.index)
    ours = [
        [ratio.value, ratio.error, ratio.low, ratio.high, ratio.p_value]
        for ratio in map(ratios.get, peer.params.index)
    ]
    assert_allclose(ours, np.c_[peer.params, peer.bse, peer.conf_int(), peer.pvalues], rtol=1e-6)


def assert_crude(odds, peer):
    ours = [by_peers_name(odds)[name].crude for name in peer.params.index[1:]]
    assert_allclose(ours, np.c_[peer.params, peer.conf_int()][1:], rtol=1e-4)


def ratio_test(frame, full, reduced):
    """By the ranks of the two designs, which may have aliased terms."""
    large, small = (smf.glm(formula, frame, family=BINOMIAL).fit() for formula in (full, reduced))
    statistic, freedom = 2 * (large.llf - small.llf), large.df_model - small.df_model
    return pytest.approx((statistic, freedom, chi2.sf(statistic, freedom)), rel=1e-3, abs=1e-4)


def results_of_tests(odds):
    return {test.name: (test.statistic, test.freedom, test.p_value) for test in odds.tests}


@pytest.mark.parametrize("settings", [{}, {"features.learn": False, "features.degree": 2}])
def test_whatever_ships_the_estimates_and_tests_are_statsmodels(frame, settings):
    odds = odds_of(frame, settings=settings)
    assert_matches(odds, smf.logit(FORMULA, frame).fit(disp=0))
    for column in COLUMNS:
        assert_crude(odds, smf.logit(f"y ~ {column}", frame).fit(disp=0))
        assert results_of_tests(odds)[column] == ratio_test(frame, FORMULA, f"{FORMULA} - {column}")
    assert by_peers_name(odds)["member[T.yes]"].rows == (frame.member == "yes").sum()
    assert [by_peers_name(odds)[name].step for name in ("age", "income")] == [10, 1000]


def test_a_named_pair_is_tested_alone_and_with_each_of_its_columns(frame):
    odds = odds_of(frame, settings={"features.pairs": [["age", "city"]]})
    full, tests = f"{FORMULA} + age:city", results_of_tests(odds)
    assert_matches(odds, smf.logit(full, frame).fit(disp=0))
    assert tests["age × city"] == ratio_test(frame, full, FORMULA)
    assert tests["city"] == ratio_test(frame, full, f"{FORMULA} - city")


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
def test_a_level_that_two_columns_share_spoils_neither_crude_ratios_nor_tests(frame):
    frame["plan"] = np.where(frame.city == "Köln", "none", np.where(frame.index % 2, "a", "b"))
    odds, full = odds_of(frame), f"{FORMULA} + plan"
    assert list(odds.twins) == ["plan=none"]
    alone = smf.logit("y ~ plan", frame).fit(disp=0)
    assert by_peers_name(odds)["plan[T.b]"].crude[0] == pytest.approx(alone.params["plan[T.b]"])
    for column in ("city", "plan", "age"):
        assert results_of_tests(odds)[column] == ratio_test(frame, full, f"{full} - {column}")


def test_counts_and_groups_match_statsmodels(frame):
    extra = np.random.default_rng(0).integers(1, 50, 600)
    counted = odds_of(frame.assign(w=extra % 3 + 1), settings={"data.weight": "w"})
    repeated = frame.loc[frame.index.repeat(extra % 3 + 1)].reset_index()
    assert_matches(counted, smf.logit(FORMULA, repeated).fit(disp=0))
    assert results_of_tests(counted)["city"] == ratio_test(repeated, FORMULA, f"{FORMULA} - city")

    options = {"disp": 0, "cov_type": "cluster", "cov_kwds": {"groups": extra}}
    grouped = odds_of(frame.assign(g=extra), settings={"split.group": "g"})
    assert_matches(grouped, peer := smf.logit(FORMULA, frame).fit(**options))
    assert_crude(grouped, smf.logit("y ~ city", frame).fit(**options))
    wald = peer.wald_test(np.eye(7)[1:3], scalar=True)
    assert results_of_tests(grouped)["city"] == pytest.approx((wald.statistic, 2, wald.pvalue))


@pytest.mark.parametrize("unit", [1e-6, 1, 1000])
def test_survey_weights_get_robust_errors_whatever_their_scale(frame, unit):
    weight = np.random.default_rng(0).integers(500, 5000, 600)
    odds = odds_of(frame.assign(w=weight * unit), settings={"data.weight": "w"})

    def peer(formula):
        model = smf.glm(formula, frame, family=BINOMIAL, var_weights=weight)
        return model.fit(tol=1e-14, cov_type="HC0")

    assert_matches(odds, peer(FORMULA))
    assert_crude(odds, peer("y ~ age"))


def test_three_classes_match_statsmodels(frame):
    odds = odds_of(frame[["age", "balance", "city"]], "city")
    peer, alone = (
        sm.MNLogit(frame.city, sm.add_constant(frame[columns])).fit(disp=0)
        for columns in (["age", "balance"], ["age"])
    )
    assert_allclose(
        [[ratio.value, ratio.error] for ratio in odds.ratios],
        np.c_[peer.params.T.values.ravel(), peer.bse.T.values.ravel()],
        rtol=1e-6,
    )
    assert_allclose(
        [ratio.crude[0] for ratio in odds.ratios[1::3]], alone.params.loc["age"], rtol=1e-4
    )
    expected = (2 * (peer.llf - alone.llf), 2)
    assert results_of_tests(odds)["balance"][:2] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("level", "rows"), [("Oslo", 1), ("Aachen", 1), ("Aachen", 5)])
def test_a_stray_level_leaves_the_others_their_ordinary_estimates(frame, level, rows):
    strays = frame.index[frame.y == 1][:rows]
    frame.loc[strays, "city"] = level
    result = trained(frame)
    assert not result.odds.is_firth
    assert [cell.rows for cell in result.odds.strays] == [rows]
    assert_matches(result.odds, smf.logit(FORMULA, frame.drop(strays)).fit(disp=0))


def test_a_large_level_of_one_outcome_gets_firths_estimates(frame):
    frame.loc[frame.index[frame.y == 1][:40], "city"] = "Oslo"
    odds = odds_of(frame)
    oslo = by_peers_name(odds)["city[T.Oslo]"]
    assert (odds.separation, odds.separating) == ("quasi-complete", ["city"])
    assert 0 < oslo.low < oslo.value < oslo.high < 20
    assert np.isnan(oslo.crude).all()
    assert results_of_tests(odds)["age"] == ratio_test(frame, FORMULA, f"{FORMULA} - age")


def test_the_published_r_output():
    ratios = odds_of(shared("binary.csv"), "admit", {"data.categorical": ["rank"]}).ratios
    assert_allclose(
        [[ratio.value for ratio in ratios], [ratio.error for ratio in ratios]],
        [
            [-3.989979, 0.002264, 0.804038, -0.675443, -1.340204, -1.551464],
            [1.139951, 0.001094, 0.331819, 0.316490, 0.345306, 0.417832],
        ],
        atol=1e-6,
    )


def test_the_reference_can_be_set_and_collinear_terms_are_named(frame):
    frame["total"] = frame.income + frame.balance
    odds = odds_of(frame, settings={"data.reference": {"city": "new york"}})
    assert {ratio.term: ratio.reference for ratio in odds.ratios if ratio.effect == "city"} == {
        "city=Köln": "New York",
        "city=São Paulo": "New York",
    }
    assert odds.twins == {"total": ["income", "balance"]}
    assert list(results_of_tests(odds)) == ["age", "city", "member"]


def test_too_many_terms_get_a_reason_instead(frame):
    odds = odds_of(frame[:30])
    assert (odds.withheld, odds.ratios, odds.terms) == ("few events", [], 6)


def test_separation_in_real_tables():
    textbook = {"features.degree": 6, "features.scale": False}
    assert trained(shared("ex2data2.txt"), "c3", textbook).separated is False
    odds = odds_of(shared("mushrooms.csv"), "type", {"features.learn": False})
    assert odds.separation == "complete"
    assert "odor" in odds.separating
    assert np.isfinite([[ratio.low, ratio.high] for ratio in odds.ratios]).all()
