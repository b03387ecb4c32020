# A stage can read only the settings that it lists here. Results with `cache: false` live in Git,
# so that they diff without a remote; whatever shows a row lives in DVC's cache.
vars:
  - launcher: python src/run.py
    code: src/logitlab

stages:
  prepare:
    cmd: ${launcher} prepare
    deps: [src/run.py, requirements.txt, conf, "${data.path}",
           "${code}/__init__.py", "${code}/arrays.py", "${code}/blocks.py", "${code}/cluster.py", "${code}/errors.py",
           "${code}/records.py", "${code}/analysis", "${code}/dataset", "${code}/expressions", "${code}/features",
           "${code}/fitting", "${code}/logistic", "${code}/model", "${code}/reduction", "${code}/runner",
           "${code}/scoring", "${code}/selection", "${code}/settings", "${code}/tables", "${code}/stages/prepare.py"]
    params: [dataset, engine, seed, data, split]
    outs:
      - data/prepared
    metrics:
      - reports/metrics/prepare.json: {cache: false}

  map-features:
    cmd: ${launcher} map-features
    deps: [src/run.py, requirements.txt, conf, data/prepared,
           "${code}/__init__.py", "${code}/arrays.py", "${code}/blocks.py", "${code}/cluster.py", "${code}/errors.py",
           "${code}/records.py", "${code}/analysis", "${code}/dataset", "${code}/expressions", "${code}/features",
           "${code}/fitting", "${code}/logistic", "${code}/model", "${code}/reduction", "${code}/runner",
           "${code}/scoring", "${code}/selection", "${code}/settings", "${code}/tables",
           "${code}/stages/map_features.py"]
    params: [dataset, engine, features, data.reference, select.keep, train.preset, train.l1_ratio, train.solver]
    outs:
      - data/features
    metrics:
      - reports/metrics/features.json: {cache: false}

  train-logreg:
    cmd: ${launcher} train-logreg
    deps: [src/run.py, requirements.txt, conf, data/prepared, data/features,
           "${code}/__init__.py", "${code}/arrays.py", "${code}/blocks.py", "${code}/cluster.py", "${code}/errors.py",
           "${code}/records.py", "${code}/analysis", "${code}/dataset", "${code}/expressions", "${code}/features",
           "${code}/fitting", "${code}/logistic", "${code}/model", "${code}/reduction", "${code}/runner",
           "${code}/scoring", "${code}/selection", "${code}/settings", "${code}/tables",
           "${code}/stages/train_logreg.py"]
    params: [dataset, engine, train]
    outs:
      - data/trained
      - reports/tables/coefficients.csv: {cache: false}
      - reports/tables/odds_ratios.csv: {cache: false}
      - reports/tables/column_tests.csv: {cache: false}
      - reports/tables/scores.csv: {cache: false}
    metrics:
      - reports/metrics/train.json: {cache: false}
    plots:
      - reports/plots/convergence.csv: {cache: false, x: iteration, y: objective, title: Convergence}

  sweep-lambda:
    cmd: ${launcher} sweep-lambda
    deps: [src/run.py, requirements.txt, conf, data/prepared, data/features,
           "${code}/__init__.py", "${code}/arrays.py", "${code}/blocks.py", "${code}/cluster.py", "${code}/errors.py",
           "${code}/records.py", "${code}/analysis", "${code}/dataset", "${code}/expressions", "${code}/features",
           "${code}/fitting", "${code}/logistic", "${code}/model", "${code}/reduction", "${code}/runner",
           "${code}/scoring", "${code}/selection", "${code}/settings", "${code}/tables",
           "${code}/stages/sweep_lambda.py"]
    params: [dataset, engine, sweep, train.preset, train.l1_ratio, train.class_weight, train.threshold,
             train.false_positive_cost, train.false_negative_cost]
    outs:
      - data/tuned
      - reports/tables/lambdas.csv: {cache: false}
    metrics:
      - reports/metrics/sweep.json: {cache: false}
    plots:
      - reports/plots/lambda_path.csv: {cache: false, x: log10_lambda, y: cv_log_loss, title: Cross-validated λ path}

  select-features:
    cmd: ${launcher} select-features
    deps: [src/run.py, requirements.txt, conf, data/prepared, data/features, data/tuned,
           "${code}/__init__.py", "${code}/arrays.py", "${code}/blocks.py", "${code}/cluster.py", "${code}/errors.py",
           "${code}/records.py", "${code}/analysis", "${code}/dataset", "${code}/expressions", "${code}/features",
           "${code}/fitting", "${code}/logistic", "${code}/model", "${code}/reduction", "${code}/runner",
           "${code}/scoring", "${code}/selection", "${code}/settings", "${code}/tables",
           "${code}/stages/select_features.py"]
    params: [dataset, engine, select]
    outs:
      - data/selected
      - reports/tables/mutual_information.csv: {cache: false}
      - reports/tables/rankings.csv: {cache: false}
      - reports/tables/column_stability.csv: {cache: false}
    metrics:
      - reports/metrics/select.json: {cache: false}
    plots:
      - reports/plots/elimination.csv: {cache: false, x: terms, y: cv_roc_auc, title: Recursive elimination}

  reduce-dim:
    cmd: ${launcher} reduce-dim
    deps: [src/run.py, requirements.txt, conf, data/prepared, data/features, data/selected,
           "${code}/__init__.py", "${code}/arrays.py", "${code}/blocks.py", "${code}/cluster.py", "${code}/errors.py",
           "${code}/records.py", "${code}/analysis", "${code}/dataset", "${code}/expressions", "${code}/features",
           "${code}/fitting", "${code}/logistic", "${code}/model", "${code}/reduction", "${code}/runner",
           "${code}/scoring", "${code}/selection", "${code}/settings", "${code}/tables", "${code}/stages/reduce_dim.py"]
    params: [dataset, engine, reduce]
    outs:
      - data/reduced
      - reports/tables/loadings.csv: {cache: false}
    metrics:
      - reports/metrics/reduce.json: {cache: false}
    plots:
      - reports/plots/explained_variance.csv: {cache: false, x: component, y: cumulative, title: Explained variance}

  report:
    cmd: ${launcher} report
    deps: [src/run.py, requirements.txt, conf, data/prepared, data/features, data/trained, data/tuned, data/selected, data/reduced,
           "${code}/__init__.py", "${code}/arrays.py", "${code}/blocks.py", "${code}/cluster.py", "${code}/errors.py",
           "${code}/records.py", "${code}/analysis", "${code}/dataset", "${code}/expressions", "${code}/features",
           "${code}/fitting", "${code}/logistic", "${code}/model", "${code}/reduction", "${code}/runner",
           "${code}/scoring", "${code}/selection", "${code}/settings", "${code}/tables", "${code}/report",
           "${code}/stages/report.py"]
    params: [dataset, engine, report, train, diff.min_change]
    outs:
      - data/held_out
      - reports/report.html
      - reports/report.md: {cache: false}
      - reports/model.json: {cache: false}
      - reports/tables/effects.csv: {cache: false}
      - reports/tables/importance.csv: {cache: false}
      - reports/tables/gains.csv: {cache: false}
      - reports/tables/subgroups.csv: {cache: false}
    metrics:
      - reports/metrics/report.json: {cache: false}
    plots:
      - reports/figures
      - reports/plots/roc.csv: {cache: false, x: false_positive_rate, y: true_positive_rate, title: ROC (out of fold)}
      - reports/plots/precision_recall.csv: {cache: false, x: recall, y: precision, title: Precision and recall (out of fold)}
      - reports/plots/calibration.csv: {cache: false, x: predicted, y: observed, title: Calibration (out of fold)}
      - reports/plots/confusion.csv: {cache: false, template: bar_horizontal, x: rows, y: outcome, title: Actual → predicted (out of fold)}
