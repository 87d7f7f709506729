"""Compiles the kernels that the default needs into a wheel. See docs/kernels.md."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from mdlzip.precompile import compile_default

        self.scratch = TemporaryDirectory()  # Deleted when the hook is.
        folder = Path(self.scratch.name).resolve()
        compile_default(folder)
        build_data["force_include"][str(folder)] = "mdlzip/kernels/compiled"
        build_data.update(pure_python=False, infer_tag=True)
