"""Block sorting as a two-part code. `code.py` gives the outline."""
