"""A worker: code some samples, then save and list every kernel that they used."""

import sys
from pathlib import Path

from mdlzip.kernels import dispatch, store
from mdlzip.precompile.samples import exercise

scope, folder, target, *samples = sys.argv[1:]
for sample in samples:
    exercise(sample, everything=scope == "everything")
shelf = store.Shelf(Path(folder), target)
for name, kernel in dispatch.loaded.items():
    try:
        shelf.write(name, kernel.code)
    except OSError as error:
        sys.exit(str(error))
    print(name)
