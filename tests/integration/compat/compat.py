# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares the library's ABI and the D-Bus interfaces with the stored copies beside this file."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).parent
SOURCE = HERE.parents[2]
STORED_ABI = HERE / "libperfq-1.abi"
STORED_BUS = HERE / "org.perfq.Perfq1.xml"


def public_headers() -> list[Path]:
    return [path for path in SOURCE.glob("libperfq/*.h") if not path.stem.endswith("-private")]


def describe_abi(library: Path, headers: Iterable[Path]) -> str:
    """Describes the exported functions. A struct that no header defines is free to change."""
    with tempfile.TemporaryDirectory() as folder:
        for header in headers:
            shutil.copy(header, folder)
        command = f"""abidw --headers-dir {folder} --drop-private-types --drop-undefined-syms
            --exported-interfaces-only --no-architecture --no-comp-dir-path --no-corpus-path
            --no-elf-needed --no-parameter-names --no-show-locs --short-locs --type-id-style hash"""
        return subprocess.check_output([*command.split(), library], text=True)


def abi_breaks(stored: str, current: str) -> list[str]:
    if "<function-decl" not in current:
        return ["The library has no debug information, so its types cannot be compared."]

    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "stored"), Path(folder, "current")
        old.write_text(stored)
        new.write_text(current)
        command = ["abidiff", "--no-added-syms", "--no-default-suppression", str(old), str(new)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    return [done.stdout + done.stderr] if done.returncode != 0 else []


def describe_bus() -> str:
    """All the interfaces in one document, without their comments."""
    node = ElementTree.Element("node")
    for path in sorted(SOURCE.glob("introspection/*.xml")):
        node.extend(ElementTree.parse(path).iter("interface"))
    ElementTree.indent(node)
    return ElementTree.tostring(node, encoding="unicode") + "\n"


def bus_members(document: str) -> dict[str, str]:
    """Each method, signal and property in canonical form, by its full name."""
    return {
        f"{member.tag} {interface.get('name')}.{member.get('name')}": ElementTree.canonicalize(
            ElementTree.tostring(member, encoding="unicode"), strip_text=True
        )
        for interface in ElementTree.fromstring(document)
        for member in interface
    }


def bus_breaks(stored: str, current: str) -> list[str]:
    members = bus_members(current)
    return [
        f"The {name} was\n  {was}\nand is\n  {members.get(name, 'gone')}"
        for name, was in bus_members(stored).items()
        if members.get(name) != was
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--renew", action="store_true", help="store today's interfaces")
    arguments = parser.parse_args()

    abi, bus = describe_abi(arguments.library, public_headers()), describe_bus()
    if arguments.renew:
        STORED_ABI.write_text(abi)
        STORED_BUS.write_text(bus)

    breaks = abi_breaks(STORED_ABI.read_text(), abi) + bus_breaks(STORED_BUS.read_text(), bus)
    print(*breaks or ["The library and the D-Bus interfaces keep every stored promise."], sep="\n")
    return int(bool(breaks))


if __name__ == "__main__":
    sys.exit(main())
