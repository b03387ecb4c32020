"""How good predictions are, how sure we are of that, and whether the rows have drifted."""
