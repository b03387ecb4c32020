"""The split, the folds, and the typed rows, in memory or on disk."""
