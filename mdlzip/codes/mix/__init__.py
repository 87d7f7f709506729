"""Context mixing, the prequential code for the smallest files. `code.py` gives the outline."""
