"""Explaining a sequence, and using its model."""
