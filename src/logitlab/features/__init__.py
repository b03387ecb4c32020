"""From a typed table to named terms: impute, encode, scale and expand."""
