"""Figures. Each is a function of a blank figure and plain arrays, so that a second process can draw
it with NumPy and Matplotlib alone."""
