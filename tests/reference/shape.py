"""What a view tells a code."""

from dataclasses import dataclass


@dataclass
class Shape:
    m: int
    lengths: list  # of the sequences
    x: list | None = None
    alphabet: list | None = None
    columns: object = None  # A column's siblings, and its place among them.
    index: int = 0

    @property
    def n(self):
        return sum(self.lengths)
