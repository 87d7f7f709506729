"""The models that `fit` returns and `explain` shows."""
