"""Debian's server packages, unpacked under the build folder."""

import subprocess

from harness import BUILD, SOURCE


def unpack(package):
    """Returns the folder that stands for / in `package`, and the environment its programs need."""
    subprocess.run([SOURCE / "tests/integration/unpack-packages", BUILD, package], check=True)
    root = BUILD / "packages" / package
    folders = sorted({str(library.parent) for library in root.glob("**/lib*.so*")})
    return root, {"LD_LIBRARY_PATH": ":".join(folders)}
