"""A slow, plain decoder written from docs/format.md. It imports nothing of mdlzip.

Each code has a module with `decode(reader, shape)`. Each view has one with SETTINGS and LAYOUT
counts, SENDS_ALPHABET, `shape(n, aside)` and `join(values, aside)`; a filter needs only the counts
and `join`. A splitter has the counts, `columns(side, parts)` and `join(side, parts, columns)`.
A broken "must" is a failed assertion.
"""
