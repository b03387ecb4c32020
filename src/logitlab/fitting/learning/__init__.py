"""Learning which effects a model needs, and each one's penalty, by marginal likelihood.

A penalty is the inverse of a normal prior's variance. docs/methods.md describes the whole.
"""
