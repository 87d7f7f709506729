"""The codes: each a class of models, with its way of writing a model and then the data."""
