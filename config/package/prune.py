"""Removes what the program never uses from the virtual environment that runs this."""

import shutil
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

PACKAGES = Path(sysconfig.get_path("platlib"))
# These modules are all that use scipy and matplotlib. A part that they do not load can go.
USERS = ("model.density", "evaluation.measures", "evaluation.figures")
PARTS = ("scipy/[a-z]*/__init__.py", "fontTools/*/__init__.py", "numpy/[df]*/__init__.py")
UNUSED = """
    pip pip-* setuptools setuptools-* pkg_resources _distutils_hack distutils-precedence.pth holidays/locale
    PIL/_avif.* PIL/_imagingft.* pillow.libs/libavif-* pillow.libs/libfreetype-* pillow.libs/libharfbuzz-*
    numpy/_core/_simd.* *.dist-info/RECORD matplotlib/mpl-data/sample_data matplotlib/mpl-data/images
    matplotlib/mpl-data/fonts/afm matplotlib/mpl-data/fonts/pdfcorefonts matplotlib/backends/web_backend
    **/ttf/STIX* **/ttf/cm* **/ttf/*Serif* **/ttf/*Mono* **/ttf/*Oblique* *.dist-info/sboms
    **/tests **/*.a **/*.c **/*.cpp **/*.h **/*.pxd **/*.pyi **/*.pyx
""".split()


def found(patterns):
    return [path for pattern in patterns for path in PACKAGES.glob(pattern)]


for name in USERS:
    import_module(f"bayesmilter.{name}")
import_module("matplotlib.backends.backend_svg")
parts = [path.parent for path in found(PARTS)]
for path in [part for part in parts if f"{part.parent.name}.{part.name}" not in sys.modules] + found(UNUSED):
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
