"""A profile's formats, in the hands of their real readers."""

import gzip
import re
import xml.etree.ElementTree as ET

import pytest
from packages import unpack
from profiles import PROGRAM, Folded, sample, start
from pytest import approx

pytestmark = pytest.mark.usefixtures("perfqd")

OFTEN = "--frequency=3001"
SVG = "{http://www.w3.org/2000/svg}"
AWKWARD_SHOWN = "a;b\\n<c>&'\"\\x1b[2J\ufffd"


def write(bus, kind, name, seconds=0.4):
    app = start(bus, kind)
    sample(bus, app, "-o", bus.folder / name, OFTEN, seconds=seconds)
    app.kill()
    return bus.folder / name


def pprof(bus, *arguments):
    (tool,) = unpack("golang-1.19-go")[0].glob("usr/lib/go-*/pkg/tool/*/pprof")
    return bus.run(tool, "-symbolize=none", *arguments, env={"HOME": str(bus.folder)}).stdout


def test_top_has_each_querys_functions(bus):
    text = write(bus, "split", "top.txt").read_text()
    assert re.match(r"shop: [\d.]+ m?s of task-clock in \d+ samples over ", text)
    for query, hot in ("first", "spin_left"), ("second", "spin_right"):
        pattern = rf"\n{query}\n +(.*)%: .*\n +SELF +TOTAL +FUNCTION\n +(.*)% +(.*)%  (.*)\n"
        share, own, total, function = re.search(pattern, text).groups()
        assert function == f"{hot}  in profiled-app"
        assert float(share) == approx(40, abs=8)
        assert float(own) == approx(75, abs=10)
        assert float(total) >= float(own)
        assert f"% in one stack: {hot} < run_query" in text


def test_pprof_reads_labels_and_build_ids(bus):
    path = write(bus, "split", "p.pb.gz")
    for query, expected in ("first", 75), ("second", 25):
        text = pprof(bus, "-top", "-relative_percentages", f"-tagfocus=query=^{query}$", path)
        share = re.search(r"^ *\S+ +([\d.]+)%.* spin_left$", text, re.M)[1]
        assert float(share) == approx(expected, abs=10)

    build_id = re.search(r"Build ID: (\w+)", bus.run("readelf", "-n", PROGRAM).stdout)[1]
    raw = pprof(bus, "-raw", path)
    assert f"{PROGRAM} {build_id}" in raw
    assert "samples/count task-clock/nanoseconds" in raw


def test_a_flame_graphs_frames_lie_on_their_callers(bus):
    picture = ET.parse(write(bus, "split", "p.svg")).getroot()
    frames = [
        (
            frame.find(f"{SVG}text").text,
            *(float(frame.get(k).strip("%")) for k in ("x", "y", "width")),
        )
        for frame in picture.iterfind(f"{SVG}svg")
    ]

    def above(left, width):
        return [f for f in frames if f[1] > left - 0.001 and f[1] + f[3] < left + width + 0.001]

    (first,) = [frame for frame in frames if frame[0] == "first"]
    hot = sum(f[3] for f in above(first[1], first[3]) if f[0] == "spin_left")
    assert hot / first[3] == approx(0.75, abs=0.1)
    for name, x, y, width in frames:
        callers = [f for f in frames if f[2] == y + 17 and f[1] < x + width / 2 < f[1] + f[3]]
        assert len(callers) == (name != "all")
    assert "href" not in ET.tostring(picture, "unicode")


def test_names_stay_text(bus):
    assert AWKWARD_SHOWN in write(bus, "awkward", "p.txt", 0.05).read_text()

    titles = ET.parse(write(bus, "awkward", "p.svg", 0.05)).iter(f"{SVG}title")
    assert any(title.text.startswith(AWKWARD_SHOWN) for title in titles)

    assert b"a;b\n<c>&" in gzip.decompress(write(bus, "awkward", "p.pprof", 0.05).read_bytes())


def test_flamegraph_pl_reads_the_folded_stacks(bus):
    path = write(bus, "awkward", "p.folded", 0.05)
    profile = Folded(path.read_text())
    (name,) = profile.queries_of("spin_left")
    assert name.startswith("a:b <c>&'\" [2J")

    (script,) = unpack("libdevel-nytprof-perl")[0].glob("**/flamegraph.pl")
    done = bus.run("perl", script, path, errors="replace")
    assert "Ignored" not in done.stderr
    assert f"<title>all ({profile.amount():,} samples, 100%)" in done.stdout
    assert f"<title>spin_left ({profile.amount(name, 'spin_left'):,} samples" in done.stdout


def test_nothing_of_the_stack_is_in_the_output(bus):
    profile = gzip.decompress(write(bus, "deep", "p.pprof", 0.05).read_bytes())
    assert b"descend" in profile
    assert b"hunter2" not in profile
