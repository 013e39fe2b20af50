"""Runs the `willow` command as real processes, on a database of their own."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import requests

from tests import environment
from tests.client import Client

ROOT = Path(__file__).parent.parent
MANAGE = (sys.executable, ROOT / "manage.py")


_claims = []


def free_port():
    """One that stays free while its server restarts, as does the next, which the `live` role may take.

    The system hands out higher ports to other sockets. Other test processes see the claim on the same UDP port.
    """
    for port in range(20_000, 32_000, 2):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise OSError("No port is free")


def eventually(condition, seconds=45, every=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time"
        time.sleep(every)
    return result


class Installation:
    """Use it as a context manager. `shared` puts it on PostgreSQL and Redis; `like` has a database to copy."""

    def __init__(self, folder, *, shared=environment.SHARED, command=MANAGE, like=None, **variables):
        self.like, shared = like, like.shared if like else shared
        self.folder, self.shared, self.command, self.port = Path(folder), shared, command, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes, self.log = [], self.folder / "log.txt"
        self.name = f"willow_test_{uuid.uuid4().hex[:12]}"
        self.variables = {
            **environment.clean_environment(),
            "WILLOW_DATA_DIR": str(self.folder / "data"),
            "WILLOW_BASE_URL": self.url,
            "WILLOW_ALLOW_PRIVATE_HOSTS": "127.0.0.1",
            **variables,
        }
        if shared:
            self.variables["DATABASE_URL"] = urlsplit(environment.POSTGRESQL)._replace(path=self.name).geturl()
            self.variables.update(REDIS_URL=environment.REDIS, WILLOW_REDIS_PREFIX=f"{self.name}:")

    def __enter__(self):
        self._administer(f"CREATE DATABASE {self.name}" + (f" TEMPLATE {self.like.name}" if self.like else ""))
        if self.like and not self.shared:
            (self.folder / "data").mkdir(mode=0o700, exist_ok=True)
            shutil.copy(self.like.folder / "data/willow.sqlite3", self.folder / "data")
        return self

    def __exit__(self, failure, *_):
        self.kill()
        if failure and self.log.exists():
            print(self.log.read_text())
        self._administer(f"DROP DATABASE {self.name} WITH (FORCE)")

    def _administer(self, sql):
        if self.shared:
            with psycopg.connect(environment.POSTGRESQL, autocommit=True) as database:
                database.execute(sql)

    def run(self, *arguments, stdin="", check=True, **variables):
        done = subprocess.run(
            [*self.command, *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=self.folder,
            env={**self.variables, **variables},
            timeout=300,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def start(self, *arguments):
        with self.log.open("a") as log:
            command = [*self.command, *arguments]
            self.processes.append(
                subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, env=self.variables)
            )
        return self.processes[-1]

    def serve(self, *arguments):
        process = self.start("serve", "--port", str(self.port), *arguments)
        eventually(lambda: process.poll() is not None or self.is_up(), 120)
        assert process.poll() is None, self.log.read_text()
        return process

    def is_up(self):
        try:
            return requests.get(f"{self.url}/healthz", timeout=5).ok
        except requests.RequestException:
            return False

    def set_up(self, org="Acme", admin="dana@acme.example"):
        return Client(
            self.url, json.loads(self.run("setup", "--org", org, "--admin", admin, "--json").stdout)["api_key"]
        )

    def kill(self, how=signal.SIGKILL):
        for process in self.processes:
            process.send_signal(how)
        codes = [process.wait(30) for process in self.processes]
        self.processes = []
        eventually(lambda: not self.is_up())
        return codes
