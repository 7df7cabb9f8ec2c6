"""perfqctl export --format."""

import csv
import decimal
import io
import json
import random
import re
import subprocess
from pathlib import Path

import pytest
from batches import cell, result
from harness import Bus
from querylog import AWKWARD_NAME, LARGEST, NOON, Log, stored_sample

FORMATS = "jsonl", "csv", "trace"
QUERY = result("q" * 100, {"page-faults": 3})


def export(log, form, *options):
    return log.ctl("export", f"--format={form}", *options, text=False).stdout.decode()


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def restore(text):
    """As docs/export.md says."""
    return re.sub(r"(^|[;\t\r\n])'", r"\1", text)


def test_jsonl(bus):
    log = stored_sample(bus)
    _, parent, odd = (json.loads(line) for line in export(log, "JSONL").splitlines())
    assert (parent["self"]["page-faults"], parent["metrics"]) == (70, {"cpu-utilization": 50})
    assert odd | {"pid": 0, "uid": 0, "self": 0, "status": odd["status"]["cache-misses"]} == {
        "type": "result",
        "id": 3,
        "app": "=report",
        "pid": 0,
        "uid": 0,
        "name": AWKWARD_NAME,
        "query_id": 7,
        "start_ns": NOON + 59_999_999_999,
        "wall_ns": 2_000_000_000,
        "sample_every": 10,
        "events": {
            "cycles": 4000,
            "instructions": 6000,
            "mem_load.l1_miss": LARGEST,
            "power/energy-pkg/": 3,
            "user-time": 7_000_000,
        },
        "self": 0,
        "status": "denied",
        "coverage": {"cycles": 0.25},
        "flags": {"cycles": ["user-only"], "power/energy-pkg/": ["machine-wide"]},
        "labels": {},
        "metrics": {"ipc": 1.5},
        "units": {
            "power/energy-pkg/": {"unit": "Joules", "scale": 0.5},
            "user-time": {"unit": "ns", "scale": 1},
        },
    }


def test_following_ends_quietly_with_its_reader(bus):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    following = bus.spawn(*stored_sample(bus).command("export", "--follow"), **pipes)
    assert [json.loads(following.stdout.readline())["id"] for _ in range(3)] == [1, 2, 3]
    following.stdout.close()
    assert (following.wait(30), following.stderr.read()) == (1, "")


def test_csv(bus):
    child, parent, odd = read_csv(export(stored_sample(bus), "csv"))
    assert (child["time"], child["start_ns"]) == ("2026-03-01T12:00:00.000001Z", str(NOON + 1500))
    assert (child["parent_query_id"], parent["parent_query_id"]) == ("1", "")
    assert (parent["page-faults"], parent["self page-faults"], parent["cycles"]) == (
        "100",
        "70",
        "",
    )
    assert json.loads(restore(parent["labels"])) == {"tenant": "north", "": AWKWARD_NAME}
    assert (odd["app"], restore(odd["name"])) == ("'=report", AWKWARD_NAME)
    assert (odd["mem_load.l1_miss"], odd["cache-misses"]) == ("18446744073709551615", "")
    assert parent["status"] == ""
    assert odd["status"] == (
        "cycles: scaled 0.25 user-only; cache-misses: denied; "
        "power/energy-pkg/: counted machine-wide"
    )


def test_no_text_in_csv_is_a_formula(bus):
    formulas = ["=A1", "+1", "-1", "@SUM(A1)", "  =A1", "＝A1", "'=A1"]
    plain = ["a=1", 'x",=A1', " SELECT 1", "", "a; b\r\n\tFROM t;"]
    inner = [f"x{end}{start}{end}y" for end in ";\t\r\n" for start in (*formulas, '"=A1"')]
    chance = random.Random(7)
    mixed = ["".join(chance.choices(";\t\r\n\"' =-@x,", k=6)) for _ in range(500)]
    names = formulas + plain + ["x;=1+1;y"] + inner + mixed
    log = Log(bus)
    log.add(*(result(name, {"=event": "denied"}, labels={"k": name}) for name in names))

    text = export(log, "csv")
    rows = read_csv(text)
    shown = ["'" + name for name in formulas] + plain + ["x;'=1+1;y"]
    assert [row["name"] for row in rows[: len(shown)]] == shown
    assert [restore(row["name"]) for row in rows] == names
    assert [json.loads(restore(row["labels"]))["k"] for row in rows] == names
    assert (rows[0]["'=event"], rows[0]["status"]) == ("", "'=event: denied")
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
            assert not [cell for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_csv_has_a_limit_on_events(bus):
    log = Log(bus)
    log.add(*(result("q", {f"e{i}": i}) for i in range(500)))
    assert read_csv(export(log, "csv"))[499]["e499"] == "499"

    log.add(*(result("q", {f"f{i}-{j}": 1 for j in range(50)}) for i in range(100)))
    done = log.ctl("export", "--format=csv", check=False)
    assert (done.returncode, done.stdout) == (1, "") and "more than 500" in done.stderr


def test_trace(bus):
    trace = json.loads(export(stored_sample(bus), "trace"), parse_float=decimal.Decimal)
    assert trace["otherData"] == {"start_ns": str(NOON + 1)}

    events = trace["traceEvents"]
    assert [event["args"]["name"] for event in events if event["ph"] == "M"] == ["=report"]
    edges = [event for event in events if event["ph"] != "M"]
    assert [(e["ph"], e["name"], e["id2"]["local"], e["ts"] * 1000) for e in edges] == [
        ("b", AWKWARD_NAME, "0x3", 59_999_999_998),
        ("e", AWKWARD_NAME, "0x3", 61_999_999_998),
        ("b", "checkout", "0x2", 0),
        ("e", "checkout", "0x2", 10_000_000),
        ("b", "load cart", "0x2", 1499),
        ("e", "load cart", "0x2", 4_001_499),
    ]
    assert {edge["cat"] for edge in edges} == {"query"}
    assert edges[4]["args"]["parent_query_id"] == edges[2]["args"]["query_id"]
    assert edges[2]["args"]["events"]["page-faults"] == 100
    assert edges[0]["args"]["events"]["mem_load.l1_miss"] == LARGEST


def draw(trace):
    """Each slice's name to that of the one around it, by the rules for nestable async events."""
    edges = [event for event in json.loads(trace)["traceEvents"] if event["ph"] != "M"]
    stacks, around = {}, {}
    for edge in sorted(edges, key=lambda edge: edge["ts"]):
        stack = stacks.setdefault((edge["pid"], edge["id2"]["local"]), [None])
        if edge["ph"] == "b":
            around[edge["name"]] = stack[-1]
            stack.append(edge["name"])
        else:
            assert stack.pop() == edge["name"]
    return around


def test_a_child_is_drawn_inside_its_parent(bus):
    def span(name, own_id, parent_id, start_us, end_us):
        times = {"start_ns": NOON + start_us * 1000, "wall_ns": (end_us - start_us) * 1000}
        return result(name, {"x": 1}, id=own_id, parent_id=parent_id, **times)

    log = Log(bus)
    log.add(span("grandchild", 3, 2, 100, 200), span("first", 2, 1, 98, 200))
    for start in range(300, 20_300, 5000):
        log.add(*(span("unrelated", 100 + t, 0, t, t + 1) for t in range(start, start + 5000)))
    log.add(
        span("overlaps a sibling", 4, 1, 30_000, 50_000),
        span("second", 5, 1, 40_000, 60_000),
        span("last", 6, 1, 60_000, 90_000),
        span("root", 1, 0, 100, 90_000),
        span("outlives", 7, 1, 80_000, 99_000),
    )
    assert draw(export(log, "trace")) == {
        "grandchild": "first",
        **dict.fromkeys(["first", "second", "last"], "root"),
        **dict.fromkeys(["root", "unrelated", "overlaps a sibling", "outlives"]),
    }


def test_random_results_come_back_as_they_went_in(bus):
    chance = random.Random(8)

    def text():
        return "".join(chance.choices(AWKWARD_NAME + "\x01\x1f\r,{}u0/", k=chance.randrange(12)))

    def value():
        count = chance.getrandbits(chance.choice([1, 32, 63, 64]))
        scaled = cell(count, "scaled", chance.randrange(1, 1024) / 1024)
        return chance.choice([cell(count), cell(count, "partial"), scaled, "denied"])

    def numbers(values):
        return {event: value[0] for event, value in values.items() if value != "denied"}

    made = []
    for _ in range(600):
        names = [f"{i}{text()}" for i in range(chance.randint(1, 10))]
        totals, own = ({name: value() for name in names} for _ in range(2))
        made.append((text(), totals, own, {f"{i}{text()}": text() for i in range(len(names) % 3)}))
    log = Log(bus)
    log.add(*(result(name, totals, own=own, labels=labels) for name, totals, own, labels in made))

    expected = [(name, numbers(a), numbers(b), labels) for name, a, b, labels in made]
    assert [
        (r["name"], r["events"], r["self"], r["labels"]) for r in log.json("export")
    ] == expected


def test_no_rows_are_still_a_valid_file(bus):
    log = stored_sample(bus)
    jsonl, table, trace = (export(log, form, "--name=absent") for form in FORMATS)
    assert (jsonl, table.count("\r\n"), json.loads(trace)["traceEvents"]) == ("", 1, [])


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    with Bus(tmp_path_factory.mktemp("large")) as bus:
        log = Log(bus, "--log-rate=0")
        log.add(QUERY, repeat=5000)
        log.add(result("last" * 25, {"page-faults": 3}), repeat=50_000)
        yield log


@pytest.mark.parametrize("form", FORMATS)
def test_memory_does_not_grow_with_the_log(large, form):
    def peak_kb(name):
        """Taken while the last 1,000 rows, more than a pipe holds, are still to be written."""
        command = large.command("export", f"--format={form}", f"--name={name}")
        process = large.bus.spawn(*command, stdout=subprocess.PIPE)
        count = large.value("SELECT count(*) FROM query_log WHERE instr(name, ?)", name)
        for _ in range((count - 1000) * (2 if form == "trace" else 1)):
            process.stdout.readline()
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    assert peak_kb("last") < peak_kb("qq") + 3000


def test_a_stalled_reader_does_not_stop_perfqd_and_hears_of_removed_rows(bus):
    log = Log(bus, "--log-size=2MB")
    log.add(QUERY, repeat=5000)
    reader = bus.spawn(*log.command("export"), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    reader.stdout.readline()

    assert log.add(QUERY, repeat=20_000) == (25_000, 0, 0)
    count = 1 + len(reader.stdout.readlines())
    assert reader.wait() == 0
    assert f"removed {5000 - count} rows before they could be exported" in reader.stderr.read()


def test_follow_waits_for_the_log_and_goes_on_with_new_rows(bus):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    log = stored_sample(bus)
    log.path.unlink()
    reader = bus.spawn(*log.command("export", "--follow", "--name=a"), **pipes)
    assert "no such file" in reader.stderr.readline()

    log = Log(bus)
    for name in "a1", "a2":
        log.add(result("b", {"x": 1}), result(name, {"x": 1}))
        assert json.loads(reader.stdout.readline())["name"] == name


@pytest.mark.parametrize("form", FORMATS)
def test_a_failed_write_is_an_error(bus, form):
    with open("/dev/full", "w") as full:
        streams = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        done = stored_sample(bus).ctl("export", f"--format={form}", check=False, **streams)
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--format=xml", "Choose jsonl, csv or trace"),
        ("--format=csv --follow", "--follow goes with"),
        ("--format=csv --clickhouse=", "only one of"),
        ("--table=t", "go with --clickhouse"),
        ("out.csv", "standard output"),
    ],
)
def test_bad_options(bus, options, cause):
    done = stored_sample(bus).ctl("export", *options.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
