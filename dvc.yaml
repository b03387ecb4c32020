# A stage can read only the settings that it lists here. Results with `cache: false` live in Git,
# so that they diff without a remote; whatever shows a row lives in DVC's cache.
vars:
  - launcher: python src/run.py
    entry: src/run.py
    code: src/logitlab

stages:
  prepare:
    cmd: ${launcher} prepare
    deps: ["${entry}", "${code}", requirements.txt, "${data.path}"]
    params: [dataset, seed, data, split, engine, {"conf/dataset/${dataset}.yaml": }]
    outs:
      - data/prepared
    metrics:
      - reports/metrics/prepare.json: {cache: false}
    plots:
      - reports/figures/prepare

  map-features:
    cmd: ${launcher} map-features
    deps: ["${entry}", "${code}", requirements.txt, data/prepared]
    params: [features, data.reference, engine, {"conf/dataset/${dataset}.yaml": }]
    outs:
      - data/features
    metrics:
      - reports/metrics/features.json: {cache: false}

  train-logreg:
    cmd: ${launcher} train-logreg
    deps: ["${entry}", "${code}", requirements.txt, data/prepared, data/features]
    params: [train, engine, {"conf/dataset/${dataset}.yaml": }]
    outs:
      - data/trained
      - reports/tables/coefficients.csv: {cache: false}
      - reports/tables/odds_ratios.csv: {cache: false}
      - reports/tables/scores.csv: {cache: false}
    metrics:
      - reports/metrics/train.json: {cache: false}
    plots:
      - reports/figures/train
      - reports/plots/roc.csv: {cache: false, x: false_positive_rate, y: true_positive_rate, title: ROC (out of fold)}
      - reports/plots/precision_recall.csv: {cache: false, x: recall, y: precision, title: Precision and recall (out of fold)}
      - reports/plots/calibration.csv: {cache: false, x: predicted, y: observed, title: Calibration (out of fold)}
      - reports/plots/confusion.csv: {cache: false, template: bar_horizontal, x: rows, y: outcome, title: Actual → predicted (out of fold)}
      - reports/plots/convergence.csv: {cache: false, x: iteration, y: objective, title: Convergence}

  sweep-lambda:
    cmd: ${launcher} sweep-lambda
    deps: ["${entry}", "${code}", requirements.txt, data/prepared, data/features, data/trained]
    params: [sweep, train, engine, {"conf/dataset/${dataset}.yaml": }]
    outs:
      - data/tuned
      - data/lambda.json
      - reports/tables/lambdas.csv: {cache: false}
    metrics:
      - reports/metrics/sweep.json: {cache: false}
    plots:
      - reports/figures/sweep
      - reports/plots/lambda_path.csv: {cache: false, x: log10_lambda, y: cv_log_loss, title: Cross-validated λ path}

  select-features:
    cmd: ${launcher} select-features
    deps: ["${entry}", "${code}", requirements.txt, data/prepared, data/features, data/lambda.json]
    params: [select, train.l1_ratio, train.class_weight, engine, {"conf/dataset/${dataset}.yaml": }]
    outs:
      - data/selected
      - reports/tables/mutual_information.csv: {cache: false}
      - reports/tables/rankings.csv: {cache: false}
      - reports/tables/column_stability.csv: {cache: false}
    metrics:
      - reports/metrics/select.json: {cache: false}
    plots:
      - reports/figures/select
      - reports/plots/elimination.csv: {cache: false, x: terms, y: cv_roc_auc, title: Recursive elimination}

  reduce-dim:
    cmd: ${launcher} reduce-dim
    deps: ["${entry}", "${code}", requirements.txt, data/prepared, data/features, data/selected]
    params: [reduce, train.l1_ratio, train.class_weight, engine, {"conf/dataset/${dataset}.yaml": }]
    outs:
      - data/reduced
      - reports/tables/loadings.csv: {cache: false}
    metrics:
      - reports/metrics/reduce.json: {cache: false}
    plots:
      - reports/figures/reduce
      - reports/plots/explained_variance.csv: {cache: false, x: component, y: cumulative, title: Explained variance}

  report:
    cmd: ${launcher} report
    deps: ["${entry}", "${code}", requirements.txt, data/prepared, data/features, data/trained,
           data/tuned, data/selected, data/reduced, reports/figures/prepare, reports/figures/train,
           reports/figures/sweep, reports/figures/select, reports/figures/reduce]
    params: [report, train, data.missing, engine, {"conf/dataset/${dataset}.yaml": }]
    outs:
      - reports/report.html
      - reports/report.md: {cache: false}
      - reports/model.json: {cache: false}
    metrics:
      - reports/metrics/report.json: {cache: false}
