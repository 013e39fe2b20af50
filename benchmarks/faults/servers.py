"""A PostgreSQL and a Redis of the fault run's own, so that it may restart them."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import redis

from tests.process import eventually, free_port


def postgresql_programs():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(each).parent for each in found if each), None)


def available():
    return bool(postgresql_programs() and shutil.which("redis-server"))


class Servers:
    def __enter__(self):
        self.folder, self.ports = Path(tempfile.mkdtemp()), (free_port(), free_port())
        self.database_url = f"postgresql://postgres@127.0.0.1:{self.ports[0]}/postgres"
        self.redis_url = f"redis://127.0.0.1:{self.ports[1]}"
        self.user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._postgresql("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync")
        self._start_postgresql()
        self._start_redis()
        return self

    def __exit__(self, *_):
        self._postgresql("pg_ctl", "stop", "-m", "immediate")
        self.redis.kill()
        self.redis.wait()
        shutil.rmtree(self.folder)

    def _postgresql(self, program, *arguments):
        command = [postgresql_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def _start_postgresql(self):
        options = f"-p {self.ports[0]} -h 127.0.0.1 -k {self.folder}"
        self._postgresql("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)
        psycopg.connect(self.database_url).close()

    def _start_redis(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.ports[1]), "--save", ""]
        self.redis = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(self.flush_redis)

    def copy_database(self):
        """Returns the copy's address."""
        name = f"copy_{uuid.uuid4().hex}"
        with psycopg.connect(self.database_url, autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name} TEMPLATE postgres")
        return self.database_url.removesuffix("postgres") + name

    def flush_redis(self):
        try:
            return redis.Redis.from_url(self.redis_url).flushall()
        except redis.ConnectionError:
            return False

    def restart_redis(self):
        self.redis.kill()
        self.redis.wait()
        self._start_redis()

    def restart_postgresql(self):
        self._postgresql("pg_ctl", "stop", "-m", "immediate")  # as a crash: it recovers from its log
        self._start_postgresql()
