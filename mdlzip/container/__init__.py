"""Streams of blocks: the container around messages, and coding many blocks at once."""
