"""Limits how many calls run at once, for each credential and for the process. A running call holds one slot."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from dmr.agent.refusals import Refusal

MAX_CALLS_PER_CALLER = 4
MAX_CALLS_PER_PROCESS = 16
# Agents send five to ten calls at once. Those beyond the caller's slots wait this long for a quick one to end.
WAIT_SECONDS = 0.5
MAX_WAITING_PER_CALLER = 16


@dataclass(eq=False)
class Slot:
    # The credential, and the user whose it is.
    caller: str
    person: Hashable
    # Set while the request's body is being read. Calling it ends that read.
    interrupt: Callable[[], None] | None = None
    was_taken: bool = False


class SlotRegistry:
    """Thread-safe. Callers who hold no slot take no memory."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: list[Slot] = []
        self._waiting: list[str] = []

    def __len__(self) -> int:
        return len({slot.caller for slot in self._held})

    @contextmanager
    def hold(self, caller: str, person: Hashable = None) -> Iterator[Slot]:
        """Raises Refusal when the caller has no slot free, and then when the process has none."""
        slot = Slot(caller, person)
        with self._changed:
            if not self._has_room(caller):
                self._wait(caller)
            if len(self._held) >= MAX_CALLS_PER_PROCESS:
                self._make_room(person)
            self._held.append(slot)
        try:
            yield slot
        finally:
            with self._changed:
                if not slot.was_taken:
                    self._held.remove(slot)
                self._changed.notify_all()

    def _has_room(self, caller: str) -> bool:
        return sum(slot.caller == caller for slot in self._held) < MAX_CALLS_PER_CALLER

    def _wait(self, caller: str) -> None:
        if self._waiting.count(caller) >= MAX_WAITING_PER_CALLER:
            raise Refusal("token_busy")
        self._waiting.append(caller)
        try:
            if not self._changed.wait_for(lambda: self._has_room(caller), WAIT_SECONDS):
                raise Refusal("token_busy")
        finally:
            self._waiting.remove(caller)

    def _make_room(self, person: Hashable) -> None:
        """One person's several tokens could fill the process with requests that never finish arriving.

        So someone who holds more than one token's share gives up the oldest of those to someone who holds fewer.
        """
        counts = Counter(slot.person for slot in self._held)
        for slot in self._held:
            if slot.interrupt and counts[slot.person] > max(MAX_CALLS_PER_CALLER, counts[person] + 1):
                slot.was_taken = True
                self._held.remove(slot)
                slot.interrupt()
                return
        raise Refusal("process_busy")
