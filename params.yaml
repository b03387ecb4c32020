# null means the data set's own value (conf/dataset/), or else the default in the comment.
# logitlab's docs/settings.md describes every key. Quote a name that looks like a number or a date.

dataset: breast_cancer # custom for your own table; a teaching data set, such as titanic
seed: 123

data:
  path: data/raw # your table
  target: null
  positive: null # the last class in sort order
  drop: null
  keep: null # use only these columns
  categorical: null
  verbatim: null # categories whose spellings are never merged
  numeric: null
  presence: null
  reference: null # the first level in sort order
  derive: null # {rate: "charges / nullif(tenure, 0)"}
  where: null # "age >= 18"
  id: null
  weight: null
  weight_kind: null # counts or survey
  # How to read the file. Each is found from the file unless you set it.
  names: null
  header: null
  encoding: null
  separator: null
  sheet: null
  decimal: null
  dayfirst: null
  percent: null
  missing: null # more marks, such as [-999], or by column: {q1: [9]}

split:
  test_size: 0.2
  folds: 5
  group: null
  time: null

features:
  preset: null # a file in conf/features/
  learn: null # true learns curves, pairs and penalties; false is the plain model
  splines: null # curves where they help; true, false or a list
  pairs: null # found; a number, or a list such as [[age, sex]]
  rising: null
  falling: null
  degree: null # 1
  scale: null # true
  max_levels: null # 100 in the plain model

train:
  preset: null # a file in conf/train/, such as lasso
  lambda: 1
  l1_ratio: 0
  solver: newton # newton-cg, tnc, gradient-descent or sklearn
  max_steps: 5000
  class_weight: none # or balanced
  threshold: 0.5 # or a share such as 10%, f1, balanced_accuracy or cost
  false_positive_cost: 1
  false_negative_cost: 1
  profile_terms: null # as many as take a few seconds

sweep:
  lambdas: [0, 1, 100]
  path_length: 40
  path_range: null # from the table's size and scale
  rule: min # or one_se

select:
  keep: null # columns that no selection or shrinkage removes
  rule: one_se # or best
  trees: 200
  rows: 5000

reduce:
  space: inputs # or terms
  components: 10
  outlier_distance: null # what one table in twenty would reach by chance
  tsne_rows: 2000
  perplexity: 30

report:
  model: trained # tuned or selected
  by: null # columns to break the scores down by

diff:
  score: log_loss # roc_auc, brier or accuracy
  min_change: 0.001
  fail_on: null # any of worse, alarm and not_comparable

engine:
  kind: local # or dask
  address: null
  workers: null # one for each core
  timeout: 30
  max_cells: 250000000
