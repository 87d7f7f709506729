"""How data is read: from a file or a Python object to symbols, with notes on every choice."""
