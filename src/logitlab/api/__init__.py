"""logitlab from Python: the stages in memory, with results as pandas and notebooks like them."""
