"""Limits how many calls run at once, for each caller and for the process. A running call holds one slot of each."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dmr.agent.refusals import Refusal

MAX_CALLS_PER_CALLER = 4
MAX_CALLS_PER_PROCESS = 16


class SlotRegistry:
    """Thread-safe. A call that finds no free slot is refused, not queued. Callers who hold none take no memory."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: dict[str, int] = {}
        self._process = threading.BoundedSemaphore(MAX_CALLS_PER_PROCESS)

    def __len__(self) -> int:
        return len(self._held)

    @contextmanager
    def hold(self, caller: str) -> Iterator[None]:
        """Take one of the caller's slots, then one of the process's. Raises Refusal when either has none free."""
        with ExitStack() as releases:
            with self._lock:
                if self._held.get(caller, 0) >= MAX_CALLS_PER_CALLER:
                    raise Refusal("token_busy")
                self._held[caller] = self._held.get(caller, 0) + 1
            releases.callback(self._release, caller)
            if not self._process.acquire(blocking=False):
                raise Refusal("process_busy")
            releases.callback(self._process.release)
            yield

    def _release(self, caller: str) -> None:
        with self._lock:
            self._held[caller] -= 1
            if not self._held[caller]:
                del self._held[caller]
