"""A server whose processes fork, daemonise, stop and die at random, the relay's among them. Every
complete result must be delivered once, or counted as dropped."""

import os
import random
import signal
import time

from apps import App, Flood

LONG = os.environ.get("PERFQ_STRESS_SECONDS")
SECONDS = float(LONG or 3)
SEED = int(os.environ.get("PERFQ_STRESS_SEED") or (random.getrandbits(31) if LONG else 1))


class Server:
    def __init__(self, bus, client):
        self.client = client
        self.random = random.Random(SEED)
        self.master = App(bus, "server", enabled=True, events="task-clock")
        self.n_complete = 0
        self.n_killed = 0

    def linger(self):
        time.sleep(self.random.uniform(0, 0.02))

    def daemonise(self):
        parent, self.master = self.master, self.master.spawn()
        # These are on their way to perfqd about now, if the parent has the relay.
        self.run_queries(parent)
        self.linger()
        if self.random.random() < 0.5:
            parent.kill()
        else:
            parent.send("exit", abruptly=self.random.random() < 0.5)
            parent.wait_until_dead()

    def run_queries(self, process):
        n = self.random.randint(1, 5000)
        process.query("q" * self.random.randint(1, 200), repeat=n)
        self.n_complete += n

    def recycle_worker(self):
        worker = self.master.spawn()
        self.run_queries(worker)
        worker.send(self.random.choice(["exit", "exec"]), abruptly=self.random.random() < 0.5)
        worker.exit()

    def kill_busy_workers(self):
        floods = [Flood(self.master) for _ in range(self.random.randint(1, 3))]
        self.linger()
        os.kill(floods[0].worker.pid, signal.SIGSTOP)
        self.run_queries(self.master)
        for flood in floods:
            flood.worker.kill()
            self.n_complete += flood.count()
            self.n_killed += 1

    def change_list(self):
        events = self.random.choice(["task-clock", "default", "user-time,page-faults"])
        self.client.call("Control.SetEvents", "s", events)

    def strike(self):
        acts = [self.daemonise, self.recycle_worker, self.kill_busy_workers, self.change_list]
        for act in self.random.sample(acts, k=len(acts)):
            act()


def test_every_result_is_delivered_once_or_counted_as_dropped(bus, client):
    print(f"Stressing for {SECONDS:g} s with the seed {SEED}")
    server = Server(bus, client)
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        server.strike()
    server.master.sync()

    found = client.app("server")
    # A worker may have died between a result and its own count of it.
    assert server.n_complete <= found["ResultsMade"] <= server.n_complete + server.n_killed
    assert found["ResultsDelivered"] == client.properties()["ResultsReceived"]
    assert found["Processes"] == 1
