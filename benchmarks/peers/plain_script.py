"""plain_script.py FOLDER [FILE TARGET]: the seven steps as one would write them in scikit-learn."""

import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV, mutual_info_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.manifold import TSNE
from sklearn.model_selection import StratifiedKFold, cross_validate, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

warnings.simplefilter("ignore")
plt.switch_backend("agg")


def save(name):
    plt.title(name)
    plt.savefig(f"{sys.argv[1]}/{name}.png", dpi=120, bbox_inches="tight")
    plt.close()


def bars(name, values):
    pd.Series(values, names).abs().nlargest(20).plot.barh()
    save(name)


if len(sys.argv) > 2:
    target, degree = sys.argv[3], 1
    headless = {"names": [f"c{at + 1}" for at in range(15)]} if target == "c15" else {}
    frame = pd.read_csv(sys.argv[2], skipinitialspace=True, **headless)
    frame = frame.drop(columns="customerID", errors="ignore")
else:
    target, degree, frame = "target", 2, load_breast_cancer(as_frame=True).frame
    frame = frame.iloc[:, [*range(10), -1]]
y = pd.factorize(frame.pop(target), sort=True)[0]
frame.describe()
train, test, y, y_test = train_test_split(frame, y, test_size=0.2, stratify=y, random_state=123)
numbers = list(frame.select_dtypes("number"))
plt.scatter(train[numbers[0]], train[numbers[1]], c=y, s=6)
save("scatter")

expand = make_pipeline(
    SimpleImputer(strategy="median"),
    StandardScaler(),
    PolynomialFeatures(degree, include_bias=False),
    StandardScaler(),
)
encode = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
mapping = make_column_transformer((expand, numbers), remainder=encode)
X, X_test, names = (
    mapping.fit_transform(train),
    mapping.transform(test),
    mapping.get_feature_names_out(),
)

folds = StratifiedKFold(5, shuffle=True, random_state=123)
models = {}
for lam in (0, 1, 100):
    models[lam] = LogisticRegression(alpha=lam, max_iter=1000).fit(X, y)
    cross_validate(
        models[lam], X, y, cv=folds, scoring=["accuracy", "neg_log_loss", "roc_auc"], n_jobs=2
    )
for display in (
    metrics.RocCurveDisplay,
    metrics.PrecisionRecallDisplay,
    metrics.ConfusionMatrixDisplay,
):
    display.from_estimator(models[1], X_test, y_test)
    save(display.__name__)
bars("coefficients", models[1].coef_[0])

path = LogisticRegressionCV(
    alphas=40,
    cv=folds,
    scoring="neg_log_loss",
    max_iter=1000,
    n_jobs=2,
    l1_ratios=[0],
).fit(X, y)
plt.semilogx(path.alphas_, path.scores_.mean(axis=0).ravel())
save("path")

bars("information", mutual_info_classif(X, y, random_state=0, n_jobs=2))
elimination = RFECV(
    LogisticRegression(alpha=path.alpha_, max_iter=1000), cv=folds, scoring="roc_auc", n_jobs=2
).fit(X, y)
plt.plot(elimination.cv_results_["mean_test_score"])
save("elimination")
bars("forest", RandomForestClassifier(200, n_jobs=2, random_state=0).fit(X, y).feature_importances_)

pca = PCA().fit(X)
plt.plot(pca.explained_variance_ratio_.cumsum())
save("variance")
plane = pca.transform(X[:2000])[:, :2]
plt.scatter(*plane.T, c=y[:2000], s=6)
save("projection")
grid = np.meshgrid(*np.linspace(plane.min(axis=0), plane.max(axis=0), 100).T)
inputs = np.reshape(grid, (2, -1)).T @ pca.components_[:2] + pca.mean_
for axes, model in zip(plt.subplots(1, 3)[1], models.values(), strict=True):
    axes.contour(*grid, model.decision_function(inputs).reshape(100, 100), [0])
    axes.scatter(*plane.T, c=y[:2000], s=6)
save("boundaries")
plt.scatter(*TSNE(random_state=0, n_jobs=2).fit_transform(X[:2000]).T, c=y[:2000], s=6)
save("tsne")
