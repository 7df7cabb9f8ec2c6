"""Debian's ClickHouse server, on a loopback port of its own."""

import json
import os
import socket
import subprocess
import urllib.error
import urllib.request

from harness import wait_for
from packages import unpack

PASSWORD = "s3 cr:t&é/@"

CONFIG = """<yandex>
  <logger><level>error</level><log>{folder}/log</log></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{port}</http_port>
  <interserver_http_host>127.0.0.1</interserver_http_host>
  <path>{folder}/data/</path>
  <timezone>Asia/Kolkata</timezone>
  <mark_cache_size>5368709120</mark_cache_size>
  <remote_servers><fleet><shard><replica>
    <host>127.0.0.1</host><port>{tcp_port}</port>
  </replica></shard></fleet></remote_servers>
  <tcp_port>{tcp_port}</tcp_port>
  <profiles><default/><reader><readonly>1</readonly></reader></profiles>
  <quotas><default/></quotas>
  <users>{users}</users>
</yandex>
"""
USER = """<{0}>
  <password><![CDATA[{1}]]></password><profile>{2}</profile><quota>default</quota>
  <networks><ip>127.0.0.1</ip></networks>
</{0}>"""
USERS = ("default", "", "default"), ("perfq", PASSWORD, "default"), ("reader", "", "reader")


def reserve_port():
    """Nobody else is given the port, yet a server that sets SO_REUSEADDR can listen on it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class ClickHouse:
    def __init__(self, folder):
        self.root, self.env = unpack("clickhouse-server")
        self.folder = folder
        self.holders = reserve_port(), reserve_port()
        self.port, tcp_port = (holder.getsockname()[1] for holder in self.holders)
        self.url = f"http://127.0.0.1:{self.port}"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        users = "".join(USER.format(*user) for user in USERS)
        config = CONFIG.format(folder=folder, port=self.port, tcp_port=tcp_port, users=users)
        (folder / "config.xml").write_text(config)

    def start(self):
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                [
                    *("setpriv", "--pdeathsig", "KILL"),
                    self.root / "usr/sbin/clickhouse-server",
                    f"--config-file={self.folder}/config.xml",
                ],
                cwd=self.folder,
                env=os.environ | self.env,
                stdout=output,
                stderr=output,
            )
        wait_for(self.answers, timeout=120)

    def answers(self):
        assert self.process.poll() is None, (self.folder / "output").read_text()
        try:
            return self.run("SELECT 1")
        except OSError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, statement):
        try:
            url = f"{self.url}/?output_format_json_quote_64bit_integers=0"
            with self.opener.open(url, statement.encode(), 60) as reply:
                return reply.read().decode()
        except urllib.error.HTTPError as error:
            raise AssertionError(error.read().decode()) from None

    def rows(self, statement):
        lines = self.run(f"{statement} FORMAT JSONEachRow").split("\n")
        return [json.loads(line) for line in lines[:-1]]

    def count(self, what="count()", table="perfq_query_log"):
        exists = self.run(f"EXISTS TABLE {table}") == "1\n"
        return int(self.run(f"SELECT {what} FROM {table}") or 0) if exists else 0
