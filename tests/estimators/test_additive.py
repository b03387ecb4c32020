from sklearn.utils.estimator_checks import parametrize_with_checks

from logitlab import AdditiveLogit


@parametrize_with_checks([AdditiveLogit()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
