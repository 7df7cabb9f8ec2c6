"""The last release, built from the repository's history.

As a script, it builds the release as the benchmarks are built, and prints that build's folder.
"""

import fcntl
import subprocess

import pytest
from harness import APP_BUILD, SOURCE

COMMIT = "7959db4"
PROGRAMS = {
    "perfqd": "service/daemon/perfqd",
    "perfqctl": "service/ctl/perfqctl",
    "app": "tests/integration/service/scripted-app",
}


def build_release(buildtype="plain"):
    """Returns the paths of PROGRAMS, and of their "folder"."""
    folder = APP_BUILD / "released" / COMMIT
    build = folder / f"build-{buildtype}"
    folder.mkdir(parents=True, exist_ok=True)

    def run(*command, **options):
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, **options)

    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (build / "build.ninja").exists():
            if not (SOURCE / ".git").exists():
                pytest.skip("needs the repository's history")
            run("tar", "-x", input=run("git", "-C", SOURCE, "archive", COMMIT).stdout)
            options = f"--buildtype={buildtype}", "-Dauto_features=disabled"
            features = [f"-D{feature}=enabled" for feature in ("daemon", "ctl", "tests")]
            run("meson", "setup", build, *options, *features)
        run("ninja", "-C", build, *PROGRAMS.values())
    return {name: build / path for name, path in PROGRAMS.items()} | {"folder": build}


if __name__ == "__main__":
    print(build_release("debugoptimized")["folder"])
