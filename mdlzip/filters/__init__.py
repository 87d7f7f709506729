"""The filters: each a reversible way to turn bytes into bytes that are easier to model."""
