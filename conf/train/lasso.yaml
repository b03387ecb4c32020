# A preset: choose it with train.preset=lasso. Its keys are those of `train` in params.yaml.
l1_ratio: 1
