"""The splitters: each a reversible way to turn bytes into several streams."""
