"""Two revisions side by side, or all the experiments of a sweep."""
