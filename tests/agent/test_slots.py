from contextlib import ExitStack

import pytest

from dmr.agent.refusals import Refusal
from dmr.agent.slots import MAX_CALLS_PER_CALLER, MAX_CALLS_PER_PROCESS, SlotRegistry


@pytest.mark.parametrize(
    ("running", "reason", "status"),
    [
        (["ada"] * MAX_CALLS_PER_CALLER, "token_busy", 429),
        ([f"caller {number}" for number in range(MAX_CALLS_PER_PROCESS)], "process_busy", 503),
    ],
)
def test_one_call_past_a_limit_is_refused_and_takes_no_slot(running, reason, status):
    slots = SlotRegistry()
    # The second round fails if the first left a slot taken.
    for _ in range(2):
        with ExitStack() as calls:
            for caller in running:
                calls.enter_context(slots.hold(caller))
            with pytest.raises(Refusal) as refusal:
                calls.enter_context(slots.hold("ada"))
        assert (refusal.value.reason, refusal.value.status, len(slots)) == (reason, status, 0)


def test_a_busy_caller_does_not_hold_up_another():
    slots = SlotRegistry()
    with ExitStack() as calls:
        for caller in ["ada"] * MAX_CALLS_PER_CALLER + ["bob"]:
            calls.enter_context(slots.hold(caller))
        assert len(slots) == 2


def test_a_call_that_fails_frees_its_slots():
    slots = SlotRegistry()
    for _ in range(MAX_CALLS_PER_PROCESS + 1):
        with pytest.raises(KeyError), slots.hold("ada"):
            raise KeyError
    assert len(slots) == 0
