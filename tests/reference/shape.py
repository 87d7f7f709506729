"""What a view tells a code."""

from dataclasses import dataclass


@dataclass
class Shape:
    m: int
    lengths: list  # of the sequences
    x: list | None = None
    alphabet: list | None = None

    @property
    def n(self):
        return sum(self.lengths)
