"""A table as a whole: independent columns, a Bayesian network, or a mixture of classes."""
