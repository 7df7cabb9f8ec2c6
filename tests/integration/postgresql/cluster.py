"""A real PostgreSQL server with the extension, run unprivileged in a folder of its own."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
from harness import BUILD, SOURCE, Bus, wait_for

NOBODY = 65534
# The server refuses to run as root.
AS_OWNER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}

USUAL_SETTINGS = {
    "listen_addresses": "",
    "shared_preload_libraries": "perfq",
    "perfq.bus": "none",
    "fsync": "off",
    "autovacuum": "off",
    "jit": "off",
    "shared_buffers": "32MB",
    "dynamic_shared_memory_type": "mmap",
}


def find_memory_folder():
    """A cluster is a thousand files, which a disk that discards can take a minute to delete."""
    memory = os.statvfs("/dev/shm")
    is_usable = memory.f_bavail * memory.f_frsize > 1e9 and not memory.f_flag & os.ST_NOEXEC
    return "/dev/shm" if is_usable else None


def read_title(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_text()
    except OSError:
        return ""


class Installation:
    """The server's programs, and a new cluster's files to copy."""

    def __enter__(self):
        self.scratch = tempfile.TemporaryDirectory(prefix="perfq-pg-", dir=find_memory_folder())
        self.folder = Path(self.scratch.name)
        subprocess.run([SOURCE / "service/demo/stage-postgresql", BUILD, self.folder], check=True)
        self.env = {"LD_LIBRARY_PATH": str(self.folder / "lib"), "LC_ALL": "C", "PATH": os.defpath}
        self.template = self.make_folder()
        self.run("initdb", "-NE", "UTF8", "-U", "postgres", "-A", "trust", self.template)
        self.version = int((self.template / "PG_VERSION").read_text())
        return self

    def __exit__(self, *_):
        self.scratch.cleanup()

    def make_folder(self):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        if AS_OWNER:
            os.chown(folder, NOBODY, NOBODY)
        return folder

    def spawn(self, program, *arguments, prefix=(), **options):
        command = [*prefix, self.folder / "bin" / program, *map(str, arguments)]
        return subprocess.Popen(command, env=self.env, cwd="/", text=True, **AS_OWNER, **options)

    def run(self, *command, **options):
        child = self.spawn(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        output = child.communicate()[0]
        assert child.returncode == 0, output
        return output

    def has_module(self, name):
        return any(self.folder.glob(f"tree/**/{name}.so"))

    def make_bus(self):
        """A bus that the server's user may connect to."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        folder.chmod(0o755)
        return Bus(folder, '<policy context="default"><allow user="*"/></policy>')


class Session:
    def __init__(self, cluster, **options):
        options = {"user": "postgres", "dbname": "postgres"} | options
        self.connection = psycopg.connect(
            host=str(cluster.folder), port=5432, autocommit=True, prepare_threshold=None, **options
        )
        self.pid = self.connection.info.backend_pid

    def run(self, sql, *parameters, **options):
        """Returns the rows, if it has any. Parameters make it use the extended protocol."""
        cursor = self.connection.execute(sql, parameters or None, **options)
        return cursor.fetchall() if cursor.description else None

    def get(self, sql, *parameters):
        ((value,),) = self.run(sql, *parameters)
        return value

    def read(self, sql, *parameters):
        """Returns the rows as dictionaries."""
        cursor = self.connection.cursor(row_factory=psycopg.rows.dict_row)
        return cursor.execute(sql, parameters or None).fetchall()

    def log(self, pattern="%"):
        return self.read("SELECT * FROM perfq_query_log WHERE name LIKE %s", pattern)

    def last(self):
        return self.log()[-1]

    def sums(self, pattern="%"):
        return self.read("SELECT * FROM perfq_statements WHERE name LIKE %s", pattern)


class Cluster:
    def __init__(self, installation, settings=None, prefix=()):
        self.installation = installation
        self.prefix = prefix
        self.folder = installation.make_folder()
        self.log = self.folder / "server.log"
        self.sessions = []
        subprocess.run(
            ["cp", "-a", f"{installation.template}/.", self.folder], check=True, **AS_OWNER
        )
        settings = USUAL_SETTINGS | {"unix_socket_directories": self.folder} | (settings or {})
        with (self.folder / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def __enter__(self):
        with self.log.open("a") as log:
            self.postmaster = self.installation.spawn(
                "postgres", "-D", self.folder, prefix=self.prefix, stderr=log
            )
        try:
            self.await_session().run("CREATE EXTENSION IF NOT EXISTS perfq")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.close_sessions()
        self.postmaster.send_signal(signal.SIGQUIT)
        self.postmaster.wait()
        shutil.rmtree(self.folder)

    def close_sessions(self):
        while self.sessions:
            self.sessions.pop().connection.close()

    def connect(self, **options):
        self.sessions.append(Session(self, **options))
        return self.sessions[-1]

    def await_session(self):
        def try_to_connect():
            assert self.postmaster.poll() is None, self.log.read_text()
            try:
                return self.connect()
            except psycopg.OperationalError:
                return None

        return wait_for(try_to_connect, 120)

    def pgbench(self, *arguments):
        place = ["-h", self.folder, "-U", "postgres"]
        return self.installation.run("pgbench", *place, *arguments, "postgres")

    def find_children(self, title=""):
        pids = Path(f"/proc/{self.postmaster.pid}/task/{self.postmaster.pid}/children").read_text()
        return [int(pid) for pid in pids.split() if title in read_title(pid)]

    def find_relay(self):
        return next(iter(self.find_children("perfq relay")), None)
