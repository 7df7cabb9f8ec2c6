"""Where Python finds this build's package, Debian's servers and frameworks, and the programs."""

import os
import sys

from harness import BUILD, SOURCE
from packages import unpack

HERE = SOURCE / "tests/integration/python"
PROGRAMS = HERE / "programs"

root, libraries = unpack((HERE / "packages").read_text().strip())
PATH = [
    str(folder)
    for folder in (
        BUILD / "libperfq/hosts/python",
        root / "usr/lib/python3/dist-packages",
        PROGRAMS,
    )
]

ENV = libraries | {
    "PYTHONPATH": ":".join(PATH),
    # Unpacked packages have no bytecode, and compiling Django takes seconds.
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPYCACHEPREFIX": str(BUILD / "pycache"),
    # Meson sets this, and it makes malloc touch all that it hands out.
    "MALLOC_PERTURB_": "0",
}


def use_here():
    """Lets this process import them, with no bus."""
    os.environ["PERFQ_BUS"] = "none"
    sys.path[:0] = PATH
    sys.dont_write_bytecode = False
    sys.pycache_prefix = ENV["PYTHONPYCACHEPREFIX"]
