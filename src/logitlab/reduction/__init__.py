"""Fewer dimensions: principal components, their outliers, and t-SNE."""
