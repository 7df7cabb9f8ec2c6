"""Runs perfqctl on a pseudo-terminal."""

import os
import re
import select
import termios

from harness import PERFQCTL, wait_for

COLOUR = re.compile(r"\x1b\[[0-9]*m")
CLEAR, LEAVE = "\x1b[H\x1b[J", "\x1b[?1049l"


class Terminal:
    def __init__(self, bus, *arguments, size=(24, 80), command=(PERFQCTL,), **env):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.master, size)
        self.modes = termios.tcgetattr(self.slave)
        self.seen = b""
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.slave)
        env = {"TERM": "xterm", "NO_COLOR": ""} | env
        self.process = bus.spawn(*command, *arguments, env=env, **streams)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.seen += os.read(self.master, 65536)
        return self.seen.decode(errors="replace").replace("\r\n", "\n")

    def finish(self, status=0):
        wait_for(lambda: self.read() is not None and self.process.poll() is not None)
        assert self.process.returncode == status
        return self.read()

    def wait_for_frame(self, *texts):
        def frame():
            shown = COLOUR.sub("", self.read().split(CLEAR)[-1])
            return all(text in shown for text in texts) and shown

        return wait_for(frame)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def is_restored(self):
        return self.read().endswith(LEAVE) and termios.tcgetattr(self.slave) == self.modes
