"""The product's models as scikit-learn estimators."""
