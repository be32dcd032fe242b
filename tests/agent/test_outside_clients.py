"""The official conformance suite, the TypeScript SDK and MCP Inspector, against a real gunicorn."""

import json
import os
import subprocess

import pytest
import requests

from dmr.agent.tools import TOOLS
from tests.support.calls import EVERY_CALL
from tests.support.git_server import LoopbackServer
from tests.support.site import ROOT

BIN = ROOT / ".ci/node_modules/.bin"
# The other scenarios need the suite's fixtures, or logging, completions or subscriptions, which are not declared.
EVERY_VERSION = (
    "tools-list",
    "prompts-list",
    "resources-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
)
SCENARIOS = {
    "2025-11-25": ("server-initialize", "server-session-lifecycle", "server-sse-polling", "ping"),
    "2026-07-28": (
        *("server-stateless", "caching", "http-header-validation", "sep-2164-resource-not-found"),
        *("input-required-result-unsupported-methods", "input-required-result-validate-input"),
    ),
}


@pytest.fixture
def run(site, node):
    site.add({"docs/guide.md": "# Guide\n\nA confidential guide."})
    environment = {"PATH": f"{node.parent}:{os.defpath}", "HOME": str(site.folder)}
    return lambda *command: subprocess.run(
        [node, *command], env=environment, cwd=site.folder, capture_output=True, text=True, timeout=300
    )


@pytest.fixture
def open_url(site, serve):
    """The suite cannot send a token, so a proxy adds one."""

    def forward(request):
        headers = dict(request.headers) | {"Authorization": f"Bearer {site.token}"}
        url = f"http://127.0.0.1:{site.settings.port}{request.path}"
        answer = requests.request(request.command, url, data=request.body, headers=headers, timeout=30)
        return answer.status_code, {"Content-Type": answer.headers["Content-Type"]}, answer.content

    with LoopbackServer(forward) as proxy:
        serve(PUBLIC_URL=proxy.origin)
        yield f"{proxy.origin}/api/mcp"


@pytest.mark.parametrize("version", SCENARIOS)
def test_the_conformance_suite_passes(site, run, open_url, version):
    run(BIN / "conformance", "server", "--url", open_url, "--suite", "all", "--spec-version", version, "-o", "out")
    for scenario in (*EVERY_VERSION, *SCENARIOS[version]):
        [results] = site.folder.glob(f"out/server-{scenario}-20*/checks.json")
        checks = json.loads(results.read_text())
        failures = [check.get("errorMessage", "") for check in checks if check["status"] == "FAILURE"]
        # A few checks of server-stateless need fixture tools too.
        assert checks and [each for each in failures if not each.startswith("Not testable")] == [], scenario


def test_the_typescript_client_calls_every_tool_and_reads_an_error(run, serve):
    server = serve()
    calls = [*EVERY_CALL.items(), ("get_doc", {"path": "none"})]
    seen = json.loads(run(ROOT / ".ci/typescript-client.js", server.url, server.token, json.dumps(calls)).stdout)
    assert seen["tools"] == list(TOOLS) and seen["pages"][0]["name"] == "Guide"
    assert [result["isError"] for result in seen["results"]] == [False] * len(TOOLS) + [True]
    assert seen["results"][-1]["structuredContent"]["error"] == "not_found"


def test_inspector_finds_no_fault_in_the_schemas(run, serve):
    server = serve()
    options = ["--transport", "http", "--header", f"Authorization: Bearer {server.token}", "--method", "tools/list"]
    done = run(BIN / "mcp-inspector", "--cli", server.url, *options, "--strict")
    assert (done.returncode, done.stderr) == (0, "")
    assert len(json.loads(done.stdout)["tools"]) == len(TOOLS)
