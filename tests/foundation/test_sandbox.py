import os
import pickle
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from dmr.foundation.errors import InvalidArgument
from dmr.foundation.sandbox import JobFailed, Sandbox
from tests.support import jobs
from tests.support.site import ROOT, wait_for


@pytest.fixture
def own_sandbox():
    with closing(Sandbox(1)) as sandbox:
        yield sandbox


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


def test_a_child_is_kept_warm_and_holds_no_secret(own_sandbox, monkeypatch):
    monkeypatch.setenv("SECRET_KEY", "a secret")
    with Path(__file__).open() as file:
        file_descriptor = os.dup2(file.fileno(), 200)
        pid, environment, descriptors = own_sandbox.run(jobs.describe_process, seconds=5)
        os.close(file_descriptor)
    assert "a secret" not in environment.values() and "200" not in descriptors
    assert own_sandbox.run(jobs.describe_process, seconds=5)[0] == pid != os.getpid()
    own_sandbox.close()
    assert not is_running(pid)


@pytest.mark.parametrize(
    ("job", "reason"),
    [
        (jobs.backtrack, "too long"),
        (jobs.allocate, "too much memory"),
        (jobs.recurse, "nested too deeply"),
        (jobs.crash, "parser failed"),
        (jobs.segfault, "parser failed"),
    ],
)
def test_a_job_that_fails_is_named_and_the_next_one_runs(own_sandbox, events, job, reason):
    with pytest.raises(JobFailed, match=reason):
        own_sandbox.run(job, seconds=0.3)
    assert own_sandbox.run(len, "abc", seconds=5) == 3
    [event] = events("sandbox.job.failed")
    assert "secret" not in str(event)


def test_refusals_cross_in_both_directions(own_sandbox):
    def read(name):
        if name == "bad":
            raise InvalidArgument("There is no such file.")
        return b"content"

    assert own_sandbox.run(jobs.read_both, seconds=5, callbacks={"read": read}) == (
        b"content",
        "There is no such file.",
    )
    with pytest.raises(InvalidArgument, match="not text"):
        own_sandbox.run(jobs.refuse, seconds=5)


def test_a_child_that_was_killed_costs_no_job(own_sandbox):
    os.kill(own_sandbox.run(jobs.describe_process, seconds=5)[0], signal.SIGKILL)
    assert own_sandbox.run(len, "abc", seconds=5) == 3


def test_a_result_cannot_make_the_parent_call_a_function(own_sandbox):
    with pytest.raises(pickle.UnpicklingError):
        own_sandbox.run(jobs.smuggle, seconds=5)


def test_a_busy_child_ends_when_its_parent_is_killed():
    program = (
        "from dmr.foundation.sandbox import Sandbox; from tests.support import jobs;"
        "Sandbox(1).run(jobs.backtrack, seconds=600, callbacks={'announce': lambda pid: print(pid, flush=True)})"
    )
    with subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        assert is_running(child)
        parent.kill()
    wait_for(lambda: not is_running(child))
