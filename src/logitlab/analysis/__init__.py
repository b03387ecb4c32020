"""Each stage's work, as a function that returns a record. Nothing here knows a folder or a figure.

A record's `files` are what it gives under `reports/`: metrics as a dict, and a table as its
columns.
"""
