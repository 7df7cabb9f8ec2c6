"""Only the public API is exported, and the compatibility checks tell a break from an addition."""

import re
import subprocess

import compat
import pytest
from harness import BUILD

LIBRARY = BUILD / "libperfq/libperfq-1.so"

HEADER = """#include <glib.h>
typedef struct _Thing Thing;
typedef enum { FIRST, SECOND } Kind;
typedef gboolean (*Func) (Thing *thing);
Kind thing_get (Thing *thing, guint index, guint64 *value, Func func);
void thing_free (Thing *thing);
"""
CODE = """#include "thing.h"
struct _Thing { int hidden; };
Kind thing_get (Thing *thing, guint index, guint64 *value, Func func) { return thing->hidden; }
void thing_free (Thing *thing) {}
"""


def exported(library):
    return set(
        subprocess.check_output(["nm", "-Dgj", "--defined-only", library], text=True).split()
    )


def test_exactly_the_public_functions_are_exported():
    headers = "".join(path.read_text() for path in compat.public_headers())
    declared = set(re.findall(r"^PERFQ_EXPORT\n(?!G_)[^(]*?(\w+) \(", headers, re.MULTILINE))
    classes = re.findall(r"G_DECLARE_FINAL_TYPE \(\w+,\s+(\w+),", headers)
    assert exported(LIBRARY) == declared | {f"{name}_get_type" for name in classes}


def test_the_library_links_glib_and_libpfm_only():
    dynamic = subprocess.check_output(["readelf", "-d", LIBRARY], text=True)
    needed = set(re.findall(r"NEEDED.*\[lib(.*)\.so", dynamic))
    assert needed - {"c", "m", "pfm"} == {"gio-2.0", "glib-2.0", "gobject-2.0"}


def describe_thing(folder, old="", new=""):
    (folder / "thing.h").write_text(HEADER.replace(old, new))
    (folder / "thing.c").write_text(CODE.replace(old, new))
    build = "cc -g -shared -fPIC thing.c -o libthing.so $(pkg-config --cflags glib-2.0)"
    subprocess.run(build, shell=True, cwd=folder, check=True)
    return compat.describe_abi(folder / "libthing.so", [folder / "thing.h"])


@pytest.fixture(scope="module")
def stored_thing(tmp_path_factory):
    return describe_thing(tmp_path_factory.mktemp("stored"))


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        pytest.param("{}", "{} void thing_new (void) {}", False, id="new function"),
        pytest.param("SECOND", "SECOND, THIRD", False, id="new enumerator"),
        pytest.param("int hidden;", "double more; int hidden;", False, id="private field"),
        pytest.param("thing_free", "thing_unref", True, id="renamed function"),
        pytest.param("guint index", "guint64 index", True, id="wider argument"),
        pytest.param("guint64 *value", "guint32 *value", True, id="narrower output"),
        pytest.param("Func func", "Func func, int flags", True, id="new argument"),
        pytest.param("(*Func) (", "(*Func) (int first, ", True, id="other callback"),
        pytest.param("FIRST, SECOND", "SECOND, FIRST", True, id="renumbered enumerator"),
    ],
)
def test_the_abi_check(tmp_path, stored_thing, old, new, breaks):
    assert bool(compat.abi_breaks(stored_thing, describe_thing(tmp_path, old, new))) == breaks


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        pytest.param("</interface>", '<method name="New"/></interface>', False, id="new method"),
        pytest.param("</node>", '<interface name="a.New"/></node>', False, id="new interface"),
        pytest.param('"SetEnabled"', '"Enable"', True, id="renamed method"),
        pytest.param('Perfq1.Control"', 'Perfq2.Control"', True, id="renamed interface"),
        pytest.param("</method>", '<arg type="s"/></method>', True, id="new argument"),
        pytest.param('"a{st}"', '"a{sx}"', True, id="other type"),
        pytest.param('access="read"', 'access="write"', True, id="other access"),
    ],
)
def test_the_bus_check(old, new, breaks):
    stored = compat.describe_bus()
    assert old in stored
    assert bool(compat.bus_breaks(stored, stored.replace(old, new))) == breaks
