# A stage can read only the settings that it lists here. Results with `cache: false` live in Git,
# so that they diff without a remote; whatever shows a row lives in DVC's cache.

# DVC follows no import, so each stage lists the code that it uses, by these short names.
vars:
  - code: [&run src/run.py, &init src/logitlab/__init__.py, &analysis src/logitlab/analysis,
           &arrays src/logitlab/arrays.py, &blocks src/logitlab/blocks.py, &cluster src/logitlab/cluster.py,
           &dataset src/logitlab/dataset, &errors src/logitlab/errors.py, &expressions src/logitlab/expressions,
           &features src/logitlab/features, &fitting src/logitlab/fitting, &logistic src/logitlab/logistic,
           &model src/logitlab/model, &records src/logitlab/records.py, &reduction src/logitlab/reduction,
           &report src/logitlab/report, &runner src/logitlab/runner, &scoring src/logitlab/scoring,
           &selection src/logitlab/selection, &settings src/logitlab/settings, &stages src/logitlab/stages,
           &tables src/logitlab/tables]

stages:
  prepare:
    cmd: python src/run.py prepare
    deps: ["${data.path}", conf, requirements.txt,
           *run, *init, *analysis, *arrays, *blocks, *cluster, *dataset, *errors, *expressions, *features,
           *fitting, *logistic, *records, *runner, *scoring, *settings, *stages, *tables]
    params: [dataset, engine, seed, data, split]
    outs:
      - data/prepared
    metrics:
      - reports/metrics/prepare.json: {cache: false}

  map-features:
    cmd: python src/run.py map-features
    deps: [data/prepared, conf, requirements.txt,
           *run, *init, *analysis, *arrays, *blocks, *cluster, *dataset, *errors, *expressions, *features,
           *fitting, *logistic, *records, *runner, *scoring, *settings, *stages, *tables]
    params: [dataset, engine, features, data.reference, select.keep, train.preset, train.l1_ratio, train.solver]
    outs:
      - data/features
    metrics:
      - reports/metrics/features.json: {cache: false}

  train-logreg:
    cmd: python src/run.py train-logreg
    deps: [data/prepared, data/features, conf, requirements.txt,
           *run, *init, *analysis, *arrays, *blocks, *cluster, *dataset, *errors, *expressions, *features,
           *fitting, *logistic, *records, *runner, *scoring, *settings, *stages, *tables, *model]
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
    cmd: python src/run.py sweep-lambda
    deps: [data/prepared, data/features, conf, requirements.txt,
           *run, *init, *analysis, *arrays, *blocks, *cluster, *dataset, *errors, *expressions, *features,
           *fitting, *logistic, *records, *runner, *scoring, *settings, *stages, *tables, *reduction]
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
    cmd: python src/run.py select-features
    deps: [data/prepared, data/features, data/tuned, conf, requirements.txt,
           *run, *init, *analysis, *arrays, *blocks, *cluster, *dataset, *errors, *expressions, *features,
           *fitting, *logistic, *records, *runner, *scoring, *settings, *stages, *tables, *reduction, *selection]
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
    cmd: python src/run.py reduce-dim
    deps: [data/prepared, data/features, data/selected, conf, requirements.txt,
           *run, *init, *analysis, *arrays, *blocks, *cluster, *dataset, *errors, *expressions, *features,
           *fitting, *logistic, *records, *runner, *scoring, *settings, *stages, *tables, *reduction, *selection]
    params: [dataset, engine, reduce]
    outs:
      - data/reduced
      - reports/tables/loadings.csv: {cache: false}
    metrics:
      - reports/metrics/reduce.json: {cache: false}
    plots:
      - reports/plots/explained_variance.csv: {cache: false, x: component, y: cumulative, title: Explained variance}

  report:
    cmd: python src/run.py report
    deps: [data/prepared, data/features, data/trained, data/tuned, data/selected, data/reduced,
           conf, requirements.txt,
           *run, *init, *analysis, *arrays, *blocks, *cluster, *dataset, *errors, *expressions, *features,
           *fitting, *logistic, *records, *runner, *scoring, *settings, *stages, *tables, *model, *reduction,
           *selection, *report]
    params: [dataset, engine, report, train, diff.min_change]
    outs:
      - data/held_out
      - reports/report.html
      - reports/report.md: {cache: false}
      - reports/model.json: {cache: false, persist: true}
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
