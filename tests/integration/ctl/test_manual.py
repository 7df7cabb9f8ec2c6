"""The man pages, the manual and the bash completion agree with the programs."""

import os
import re

import pytest
from apps import App
from commands import ctl, ctl_json
from harness import BUILD, DEMO, PERFQCTL, PERFQD, SOURCE

PROGRAMS = [
    p for p in (PERFQCTL, PERFQD, DEMO, BUILD / "service/monitor/perfq-monitor") if p.exists()
]
each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)

# As readline would call it, with "=" a word of its own.
COMPLETE = """
. /usr/share/bash-completion/bash_completion
. "$PERFQ_SOURCE_DIR/data/completion/perfq.bash"
for COMP_LINE; do
  read -ra COMP_WORDS <<<"${COMP_LINE//=/ = }"
  [[ $COMP_LINE != *' ' ]] || COMP_WORDS+=('')
  COMP_POINT=${#COMP_LINE} COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMPREPLY=()
  read -r _ _ function _ < <(complete -p "${COMP_WORDS[0]}")
  "$function" "${COMP_WORDS[0]}"
  (IFS=$'\\t'; echo "${COMPREPLY[*]}")
done
"""


def complete(bus, *lines):
    path = os.pathsep.join([*(str(program.parent) for program in PROGRAMS), os.environ["PATH"]])
    done = bus.run("bash", "-c", COMPLETE, "bash", *lines, env={"PATH": path}, cwd=bus.folder)
    return [set(line.split("\t")) - {""} for line in done.stdout.splitlines()]


def commands(bus):
    return re.findall(r"^  ([a-z]\S*)", ctl(bus, "--help").stdout.split("Commands:")[1], re.M)


def options(bus, program):
    """The options in each help text, by the words that start its command line."""
    if program == PERFQCTL:
        texts = {f"perfqctl {name}": ctl(bus, name, "--help").stdout for name in commands(bus)}
        texts["perfqctl"] = ctl(bus, "--help").stdout
    else:
        texts = {program.name: bus.run(program, "--help-all").stdout}
    return {
        start: {
            option
            for pair in re.findall(r"^  (?:(-\w), )?(--[-\w]+)", text, re.M)
            for option in pair
            if option
        }
        for start, text in texts.items()
    }


def options_in(text):
    return set(re.findall(r"(?<![-\w])(--[a-z][-\w]+|-[a-z](?=, --))", text))


@each_program
def test_the_man_page_has_every_option_and_no_other(bus, program):
    page = BUILD / f"data/man/{program.name}.1"
    done = bus.run("man", "--warnings=w", "-l", page, env={"MANWIDTH": "1000"})
    assert done.stderr == ""
    assert options_in(done.stdout) == set().union(*options(bus, program).values())
    if program == PERFQCTL:
        assert re.findall(r"^   ([a-z]\S*)", done.stdout, re.M) == commands(bus)


def test_the_manual_has_every_command_and_option(bus):
    text = (SOURCE / "docs/perfqctl.md").read_text()
    more = {"log": ["log"], "compare": ["compare"], "profile": ["profile"]}
    more["export"] = ["export", "prometheus"]
    for start, found in options(bus, PERFQCTL).items():
        pages = [SOURCE / f"docs/{page}.md" for page in more.get(start.split()[-1], [])]
        known = options_in(text + "".join(page.read_text() for page in pages))
        assert {o for o in found if o.startswith("--")} - known == set(), start
    assert [name for name in commands(bus) if f"`{name}" not in text] == []


def test_the_manual_has_every_preset_and_metric(bus):
    text = (SOURCE / "docs/events.md").read_text()
    listed = ctl_json(bus, "list", "--presets") + ctl_json(bus, "list", "--metrics")
    assert len(listed) > 20
    assert [row["name"] for row in listed if f"`{row['name']}`" not in text] == []


def test_the_manual_and_the_man_pages_have_every_variable():
    def find(pattern, *globs):
        paths = [path for glob in globs for path in SOURCE.glob(glob)]
        return {name for path in paths for name in re.findall(pattern, path.read_text())}

    used = find(r'"(PERFQ_[A-Z_]+)"', "libperfq/**/*.[ch]", "service/**/*.c", "introspection/*.h")
    assert "PERFQ_BUS" in used
    assert used <= find(r"PERFQ_[A-Z_]+", "docs/*.md")
    assert used == find(r"PERFQ_[A-Z_]+", "data/man/*.in")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()), re.M)
    return {re.sub(r"[^-\w ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    readme, pages = SOURCE / "README.md", list(SOURCE.glob("docs/*.md"))
    broken = []
    for page in readme, *pages:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme.read_text()] == []


@each_program
def test_every_option_completes(bus, program):
    expected = options(bus, program)
    offered = complete(bus, *(f"{start} --" for start in expected))
    assert offered == [{o for o in found if o.startswith("--")} for found in expected.values()]


def test_commands_and_values_complete(bus, perfqd):
    App(bus, "shop")
    App(bus, "s $(touch oops)")
    (bus.folder / "my.db").touch()
    expected = {
        "perfqctl ": set(commands(bus)),
        "perfqctl --app shop --system sta": {"status", "stats"},
        "perfqctl --label k lo": {"log"},
        "perfqctl enable topd": {"topdown"},
        "perfqctl profile --format f": {"folded"},
        "perfqctl profile --event major-": {"major-faults"},
        "perfqctl run --profile my": {"my.db"},
        "perfqctl help wa": {"watch"},
        "perfqctl enable cycles,page-f": {"cycles,page-faults"},
        "perfqctl enable ipc,branch-miss-": {"ipc,branch-miss-rate"},
        "perfqctl set soft": {"software"},
        "perfqctl stats --sort p9": {"p95", "p99"},
        "perfqctl watch -c task-clock,ip": {"task-clock,ipc"},
        "perfqctl top --app=s": {"shop", r"s\ \$\(touch\ oops\)"},
        "perfqctl export --format=": {"jsonl", "csv", "trace"},
        "perfqctl compare --format m": {"markdown"},
        "perfqctl compare --baseline-log my": {"my.db"},
        "perfqctl compare --fail-if p9": {"p95", "p99"},
        "perfqctl export --log my": {"my.db"},
        "perfqctl enable --sample-every ": set(),
        "perfqctl run --events soft": {"software"},
        "perfqctl run -o my": {"my.db"},
        "perfqctl run -n 3 perfqct": {"perfqctl"},
        "perfqctl run --app=shop -- perfqd --no-l": {"--no-log"},
        "perfqd --log=my": {"my.db"},
    }
    assert dict(zip(expected, complete(bus, *expected), strict=True)) == expected
    assert not (bus.folder / "oops").exists()
