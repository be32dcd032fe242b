"""The processes of `dmr serve`: starts them, starts them again when they die, and stops them."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, NoReturn, Protocol

from dmr.db.binaries import get_binaries, locked
from dmr.db.embedded import EmbeddedServer
from dmr.foundation.errors import Unavailable
from dmr.foundation.logs import log
from dmr.foundation.settings import Settings

STOP_SECONDS = 30
POLL_SECONDS = 0.5
FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 30
# A process that ran for this long was healthy, so its next wait is the shortest again.
HEALTHY_SECONDS = 60
_PR_SET_PDEATHSIG = 1


class Supervised(Protocol):
    name: str

    def is_running(self) -> bool: ...

    def start(self) -> None: ...


class Child:
    """`python -m ARGUMENTS`. Its log lines wait until `shown` is set, so that they do not cut into the greeting."""

    def __init__(
        self,
        name: str,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        shown: threading.Event,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.name = name
        self._arguments = arguments
        self._environment = environment
        self._shown = shown
        self._pass_fds = pass_fds
        self._launch()

    def is_running(self) -> bool:
        return self._process.poll() is None

    def start(self) -> None:
        # gunicorn's workers outlive a master that was killed.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._launch()

    def close(self) -> None:
        self._shown.set()
        self._process.terminate()
        try:
            self._process.wait(STOP_SECONDS)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            self._process.kill()
            self._process.wait()
        self._relay.join(1)

    def _launch(self) -> None:
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", *self._arguments],
            env=self._environment,
            pass_fds=self._pass_fds,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            # Ctrl-C reaches only the parent, which then stops everything in order.
            process_group=0,
            # If the parent is killed, its children must not stay and hold the port.
            preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM))) if prctl else None,
        )
        self._relay = threading.Thread(target=self._pass_on, args=[self._process.stdout], daemon=True)
        self._relay.start()

    def _pass_on(self, lines: IO[bytes]) -> None:
        self._shown.wait()
        with lines:
            for line in lines:
                with suppress(OSError):
                    os.write(sys.stdout.fileno(), line)


class EmbeddedPostgres:
    name = "postgres"

    def __init__(self, settings: Settings) -> None:
        self._lock = settings.home / "postgres.lock"
        self._server = EmbeddedServer(settings.home, get_binaries(settings))

    def is_running(self) -> bool:
        return self._server.is_listening()

    def start(self) -> None:
        with locked(self._lock):
            self._server.start()


def supervise(processes: Sequence[Supervised]) -> NoReturn:
    """Start each again when it has stopped. The wait doubles while it keeps stopping."""
    started = dict.fromkeys(processes, -float(HEALTHY_SECONDS))
    waits = dict.fromkeys(processes, 0.0)
    due: dict[Supervised, float] = {}
    while True:
        time.sleep(POLL_SECONDS)
        for each in processes:
            now = time.monotonic()
            if each.is_running():
                due.pop(each, None)
            elif each not in due:
                was_healthy = now - started[each] >= HEALTHY_SECONDS
                waits[each] = FIRST_WAIT_SECONDS if was_healthy else min(waits[each] * 2, MAX_WAIT_SECONDS)
                due[each] = now + waits[each]
                log("process.stopped", level=logging.ERROR, process=each.name, wait_seconds=waits[each])
            elif now >= due[each]:
                del due[each]
                started[each] = now
                # A start that fails is noticed in the next round, like any other stop.
                with suppress(Unavailable, OSError):
                    each.start()
                    log("process.restarted", level=logging.WARNING, process=each.name)
