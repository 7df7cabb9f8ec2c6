"""A real application, which tests tell what to do."""

import itertools
import os
import select
import signal
import struct
import subprocess
from pathlib import Path

from gi.repository import GLib
from harness import APP_BUILD, wait_for

PROGRAM = APP_BUILD / "tests/integration/service/scripted-app"
PATIENCE_S = 120

pipe_numbers = itertools.count()


def pack(value):
    if isinstance(value, int):
        return GLib.Variant("x", value)
    if isinstance(value, dict):
        texts = [os.fsencode(text) for pair in value.items() for text in pair]
        return GLib.Variant.new_array(GLib.VariantType("ay"), [pack(text) for text in texts])
    return GLib.Variant.new_bytestring(os.fsencode(value))


class App:
    """Starts connected and in sync, unless `name` is None. Settings are as for settings().

    app = App(bus, "shop", enabled=True, events="page-faults")
    app.query("checkout", pages=100)
    app.sync()
    """

    def __init__(self, bus, name="app", *, env=None, prefix=(), program=PROGRAM, **settings):
        self.messages = bus.folder / f"app-{len(bus.children)}.err"
        with self.messages.open("w") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self.process = bus.spawn(*prefix, program, env=env, encoding="utf-8", **pipes)
        self.pid = self.process.pid
        self.commands, self.answers = self.process.stdin, self.process.stdout
        self.settings(**settings)
        if name is not None:
            self.do("connect", name=name)
            self.sync()

    def send(self, command, **arguments):
        packed = {key: pack(value) for key, value in arguments.items()}
        request = GLib.Variant("(sa{sv})", (command, packed))
        print(request.print_(True), file=self.commands, flush=True)

    def receive(self):
        assert select.select([self.answers], [], [], PATIENCE_S)[0], "the app hangs"
        # Unbuffered, or select() would miss an answer that came with the one before.
        line = self.answers.buffer.raw.readline().decode()
        assert line, f"{self.pid} has exited: {self.messages.read_text()}"
        return GLib.Variant.parse(None, line).unpack()

    def attempt(self, command, **arguments):
        """Returns the answer, which has "error" if the command failed."""
        self.send(command, **arguments)
        return self.receive()

    def do(self, command, **arguments):
        answer = self.attempt(command, **arguments)
        assert "error" not in answer, answer["error"]
        return answer

    def query(self, name="query", **work):
        """Returns the last result's "values", "id" and "wall_ns"; {} if it was not counted.

        Work is `pages` to touch, `sleeps` of `sleep_us` each, `labels`, a `child` query that
        touches `child_pages`, and `helper_pages` on a second thread. It is done `repeat` times,
        with `names` different numbers after the name. Names may be bytes.
        """
        return self.do("query", name=name, **work)

    def settings(self, **changes):
        """Sets any of `enabled`, `events` and `sample_every`, and returns all three."""
        return self.do("settings", **changes)

    def sync(self):
        self.do("sync")

    def spawn(self):
        return Worker(self)

    def exit(self):
        self.process.stdin.close()
        assert self.process.wait(PATIENCE_S) == 0, self.messages.read_text()

    def perf_descriptors(self):
        links = [os.path.realpath(link) for link in Path(f"/proc/{self.pid}/fd").iterdir()]
        return sum("perf_event" in link for link in links)

    def threads(self):
        return sorted(
            comm.read_text().strip() for comm in Path(f"/proc/{self.pid}").glob("task/*/comm")
        )

    def wait_until_dead(self):
        status = Path(f"/proc/{self.pid}/status")

        def is_dead():
            try:
                return "\nState:\tZ" in status.read_text() and len(self.threads()) <= 1
            except (FileNotFoundError, ProcessLookupError):
                return True

        wait_for(is_dead)

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        self.wait_until_dead()


class Worker(App):
    """A forked child that takes commands of its own. It exits when this object goes."""

    def __init__(self, parent):
        self.messages = parent.messages
        pipes = [self.messages.with_name(f"pipe-{next(pipe_numbers)}") for _ in range(2)]
        for pipe in pipes:
            os.mkfifo(pipe)
            pipe.chmod(0o666)
        parent.do("spawn", commands=str(pipes[0]), answers=str(pipes[1]))
        self.commands, self.answers = pipes[0].open("w"), pipes[1].open()
        self.pid = self.receive()["pid"]
        for pipe in pipes:
            pipe.unlink()

    def exit(self):
        self.commands.close()
        self.wait_until_dead()


class Flood:
    """A worker that runs queries until it is killed."""

    def __init__(self, parent):
        self.worker = parent.spawn()
        self.tally = parent.messages.with_name(f"tally-{self.worker.pid}")
        self.tally.write_bytes(bytes(8))
        self.worker.send("flood", tally=str(self.tally))
        wait_for(self.count)

    def count(self):
        return struct.unpack("Q", self.tally.read_bytes())[0]
