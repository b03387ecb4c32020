"""python ebm.py TRAIN TEST: prints the default EBM's CPU seconds on one thread, and its log
loss."""

import os
import sys
import time

import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.metrics import log_loss

train, test = map(pd.read_csv, sys.argv[1:3])
start = time.process_time()
model = ExplainableBoostingClassifier(n_jobs=len(os.sched_getaffinity(0))).fit(
    train.drop(columns="y"), train.y
)
seconds = time.process_time() - start
print(seconds, log_loss(test.y, model.predict_proba(test.drop(columns="y"))))
