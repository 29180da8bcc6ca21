"""A real PostgreSQL on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.standins.loopback import free_port

_DEBIANS = [str(folder) for folder in sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
PG_CTL = shutil.which("pg_ctl", path=os.pathsep.join([*_DEBIANS, os.environ["PATH"]]))


class Postgres:
    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="postgres-")), free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._control("init", "-o", "--auth=trust --username=wardmote --encoding=UTF8 --no-locale --no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c max_connections=200"
        self._control("start", "--wait", "--log", self.folder / "log", "-o", options)

    def crash(self):
        self._control("stop", "--mode=immediate")

    def database(self):
        """The URL of a new one."""
        server, name = f"postgresql://wardmote@127.0.0.1:{self.port}", f"test_{uuid.uuid4().hex[:8]}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"create database {name}")
        return f"{server}/{name}"

    def _control(self, *arguments):
        command = [PG_CTL, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
