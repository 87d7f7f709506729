"""A splitter's columns: where their values lie, and how one is given to another."""

from bisect import bisect_right


class Columns:
    def __init__(self, declared):
        # Each is (m, rows). Rows are a count, or a selector and how many values each label brings.
        self.declared = declared
        self.sent = {}

    def values(self, index):
        return [0] * len(self.records(index)) if self.declared[index][0] == 1 else self.sent[index]

    def records(self, index):
        rows = self.declared[index][1]
        if isinstance(rows, int):
            return list(range(rows))
        selector, times = rows
        records = self.records(selector)
        if all(times.get(label) == 1 for label in range(self.declared[selector][0])):
            return records
        pairs = zip(records, self.values(selector), strict=True)
        return [record for record, label in pairs for _ in range(times.get(label, 0))]

    def basis(self, index):
        rows = self.declared[index][1]
        if isinstance(rows, int):
            return rows
        selector, times = rows
        if all(times.get(label) == 1 for label in range(self.declared[selector][0])):
            return self.basis(selector)
        return rows

    def given(self, source, target):
        values, records = self.sent[source], self.records(source)
        if self.basis(source) == self.basis(target):
            return values
        return [[0, *values][bisect_right(records, record)] for record in self.records(target)]
