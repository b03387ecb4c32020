"""Fitting and choosing models: studies, tuning, learned effects and odds ratios."""
