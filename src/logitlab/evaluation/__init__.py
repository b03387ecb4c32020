"""Splits, scores and intervals: how good a model is, and how sure we are of that."""
