"""Starts DocMyRepos and qmd as their users would, and times calls to them over HTTP."""

import http.client
import json
import os
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dmr.db.embedded import database_url
from dmr.foundation.settings import load_settings


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def load_questions(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def report(name: str, value: float, unit: str = "", target: str = "") -> None:
    print(f"{name:<72}{value:>10.3f} {unit:<5}{target}", flush=True)


def resident_megabytes(pid: int, field: str = "VmRSS") -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1000


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="dmr-benchmark-"))
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def running(command: Sequence[str], environment: Mapping[str, str], port: int, log: Path) -> Iterator[int]:
    """Yields the process id once it listens."""
    with (
        log.open("a") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output, process_group=0) as process,
    ):
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("localhost", port)):
                    break
                time.sleep(0.1)
            yield process.pid
        finally:
            # qmd's launcher does not pass a signal on to its server.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)


class Client:
    """One kept-alive connection, with as little of its own cost as Python allows."""

    def __init__(self, port: int, path: str, token: str = "") -> None:
        self._http = http.client.HTTPConnection("localhost", port)
        self._path = path
        self._used = time.monotonic()
        self._headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self._headers["Authorization"] = f"Bearer {token}"

    def send(self, method: str, params: Mapping[str, Any] | None = None) -> tuple[int, bytes]:
        if time.monotonic() - self._used > 3:
            self._http.close()
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}).encode()
        self._http.request("POST", self._path, body, self._headers)
        response = self._http.getresponse()
        self._used = time.monotonic()
        return response.status, response.read()

    def tool(self, name: str, **arguments: Any) -> bytes:
        status, body = self.send("tools/call", {"name": name, "arguments": arguments})
        if status != 200 or b'"structuredContent"' not in body or b'"isError":true' in body:
            raise RuntimeError(f"{name} failed with {status}: {body[:300]!r}")
        return body


def structured(body: bytes) -> Any:
    """The structured result of a JSON answer or of an event stream's one message."""
    return json.loads(body[body.index(b"{") :])["result"]["structuredContent"]


def median_times(
    calls: Mapping[str, tuple[Callable[[str], object], Sequence[str]]], rounds: int = 3
) -> dict[str, float]:
    """Median milliseconds of each call over its queries. They take turns, after a round that is not timed."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for round_number in range(rounds + 1):
        for name, (call, queries) in calls.items():
            for query in queries:
                started = time.perf_counter()
                call(query)
                if round_number:
                    times[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(each) for name, each in times.items()}


class Deployment:
    def __init__(self, home: Path, environment: Mapping[str, str]) -> None:
        self.home = home
        self.environment = dict(environment)
        self.port = 0

    def dmr(self, *arguments: object, stdin: str = "") -> str:
        command = [sys.executable, "-m", "dmr", *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, input=stdin, check=True, capture_output=True, text=True
        ).stdout

    def timed_sync(self) -> tuple[float, float]:
        """Seconds and peak megabytes of `dmr sync`, start-up included."""
        started = time.perf_counter()
        command = [sys.executable, "-m", "dmr", "sync"]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError("dmr sync failed")
        return time.perf_counter() - started, usage.ru_maxrss / 1000

    def make_token(self) -> str:
        email = f"{time.time_ns()}@example.com"
        self.dmr("user", "add", email)
        return self.dmr("token", "create", email, "--name", "benchmark").strip()

    def client(self, token: str | None = None) -> Client:
        return Client(self.port, "/api/mcp", token or self.make_token())

    @contextmanager
    def serving(self, processes: int = 1, **settings: str) -> Iterator[list[int]]:
        """Run gunicorn as the Procfile does, with its log going to a file. Yields the web processes' ids."""
        self.port = free_port()
        command = [sys.executable, "-m", "gunicorn", "dmr.factory:create_app()", "-c", "python:dmr.gunicorn_config"]
        environment = self.environment | settings | {"PORT": str(self.port), "WEB_CONCURRENCY": str(processes)}
        with running([*command, "-b", f"127.0.0.1:{self.port}"], environment, self.port, self.home / "web.log") as pid:
            self.client().send("ping")
            yield list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


@contextmanager
def deployment(home: Path, provider: str = "none") -> Iterator[Deployment]:
    environment = {**os.environ, "DMR_HOME": str(home), "LLM_PROVIDER": provider, "DATABASE_URL": ""}
    with database_url(load_settings(environment)) as url:
        started = Deployment(home, environment | {"DATABASE_URL": url})
        started.dmr("migrate")
        yield started


@contextmanager
def qmd(program: str, docs: Path) -> Iterator[tuple[Callable[[str], bytes], float]]:
    """Yields qmd's keyword search, and the seconds that its indexing took."""
    with scratch_folder() as folder:
        environment = {**os.environ, "XDG_CACHE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
        started = time.perf_counter()
        add = [program, "collection", "add", str(docs), "--name", "docs"]
        subprocess.run(add, env=environment, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        port = free_port()
        with running([program, "mcp", "--http", "--port", str(port)], environment, port, folder / "log"):
            client = Client(port, "/mcp")

            def search(query: str) -> bytes:
                # qmd refuses a line break or an unpaired quote in a keyword search.
                words = " ".join(query.replace('"', " ").split())
                return client.tool("query", searches=[{"type": "lex", "query": words}], rerank=False, limit=10)

            yield search, seconds
