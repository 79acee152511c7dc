"""A throwaway Postgres and PgBouncer, each on a free port of the loopback interface."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg

from tests.helpers.programs import required


def find_binaries():
    """The folder that holds initdb, or None."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max(
        (path.parent for path in installed), key=lambda p: float(p.parent.name), default=None
    )


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class Postgres:
    """Use it in a `with`. Unless `durable`, it skips fsync, which only a power cut would show."""

    def __init__(self, durable=False, parent=None):
        self.binaries = find_binaries()
        self.durable = durable
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="mallows-postgres-", dir=parent))
        self.account = {}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def __enter__(self):
        self._run("initdb", "-U", "mallows", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        fsync = "on" if self.durable else "off"
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={fsync}"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def direct(self, url):
        """The same database as this URL's, with no pooler between."""
        return self.url(url.rpartition("/")[2])

    def url(self, database="postgres"):
        return f"postgresql://mallows@127.0.0.1:{self.port}/{database}"

    def create_database(self, options=""):
        """The URL of a new, empty database."""
        name = f"store_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _execute(self, sql):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(sql)

    def _run(self, program, *arguments):
        command = [self.binaries / program, "-D", "data", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, **self.account)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr.decode()}")


class PgBouncer:
    """In transaction mode, as hosts offer it. Each transaction gets another session if it can."""

    def __init__(self, postgres, sessions=40):
        self.postgres, self.port = postgres, free_port()
        self.settings = postgres.folder / f"pgbouncer-{self.port}.ini"
        self.settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=mallows\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
            f"default_pool_size = {sessions}\nmax_client_conn = 500\n"
        )

    def __enter__(self):
        command = [required("pgbouncer"), "--quiet", self.settings]
        self.process = subprocess.Popen(command, **self.postgres.account)
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            assert self.process.poll() is None, "PgBouncer did not start"
            time.sleep(0.01)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def pooled(self, url):
        return url.replace(f":{self.postgres.port}/", f":{self.port}/")
