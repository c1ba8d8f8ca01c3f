"""The wheel's build hook. It compiles each module that has a .pxd file, for Python 3.11 and later."""

import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension

# Indexes stay checked, since the loops run over text from mail. The annotations are for mypy alone.
DIRECTIVES = {"language_level": 3, "annotation_typing": False, "wraparound": False, "cpow": True}
OLDEST_PYTHON = "0x030B0000"


class CompileHook(BuildHookInterface):
    def initialize(self, version, build_data):
        source = Path(self.root, "milter")
        modules = [path.relative_to(source).with_suffix("") for path in source.rglob("*.pxd")]
        extensions = [
            Extension(
                ".".join(module.parts),
                [f"milter/{module}.py"],
                define_macros=[("Py_LIMITED_API", OLDEST_PYTHON)],
                extra_compile_args=["-g0", "-ffp-contract=off"],  # the same sums on every processor
                py_limited_api=True,
            )
            for module in modules
        ]
        self._work = tempfile.TemporaryDirectory()
        work = self._work.name
        compiled = cythonize(
            extensions, build_dir=work, include_path=["milter"], compiler_directives=DIRECTIVES
        )
        command = Distribution({"ext_modules": compiled}).get_command_obj("build_ext")
        command.build_temp, command.build_lib = work, str(source) if version == "editable" else work
        command.force = command.parallel = True
        command.ensure_finalized()
        command.run()
        if version != "editable":
            build_data["force_include"] |= {f"{work}/{each}.abi3.so": f"{each}.abi3.so" for each in modules}
        platform = sysconfig.get_platform().replace("-", "_")
        build_data |= {"pure_python": False, "tag": f"cp311-abi3-{platform}"}
