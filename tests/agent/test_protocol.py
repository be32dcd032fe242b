import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dmr.agent.methods import METHODS
from dmr.agent.tools import TOOLS
from tests.support.site import rpc, tool_call

MODERN = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}


def modern(site, method, headers=None):
    usual = {"MCP-Protocol-Version": MODERN, "Mcp-Method": method}
    return site.post(rpc(method, {"_meta": META}), headers=usual | (headers or {}))


@pytest.mark.parametrize(("asked", "given"), [("2024-11-05",) * 2, ("2025-06-18",) * 2, ("2099-01-01", "2025-11-25")])
def test_initialize_settles_on_a_version(site, asked, given):
    params = {"protocolVersion": asked, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    assert site.post(rpc("initialize", params)).json["result"]["protocolVersion"] == given


def test_the_eras_differ_as_specified(site):
    listed = modern(site, "tools/list").json["result"]
    assert (listed["resultType"], listed["cacheScope"]) == ("complete", "private")
    assert set(site.post(rpc("tools/list")).json["result"]) == {"tools"}
    assert modern(site, "server/discover").json["result"]["supportedVersions"] == [MODERN]
    for answer, status, code in [
        (site.post(rpc("no/such")), 200, -32601),
        (modern(site, "no/such"), 404, -32601),
        (modern(site, "ping"), 404, -32601),
        (modern(site, "tools/list", {"Mcp-Method": "ping"}), 400, -32020),
        (site.post(rpc("ping"), headers={"MCP-Protocol-Version": "1999-01-01"}), 400, -32022),
    ]:
        assert (answer.status_code, answer.json["error"]["code"]) == (status, code)


def test_a_notification_gets_an_empty_202(site):
    answer = site.post({"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (answer.status_code, answer.data) == (202, b"")


def test_batches_are_bounded_and_belong_to_old_versions(site):
    assert len(site.post([rpc("ping")] * 19 + [tool_call("list_repositories")]).json) == 20
    for batch in ([], [rpc("ping")] * 21, [tool_call("list_repositories")] * 2):
        assert site.post(batch).status_code == 400
    assert site.post([rpc("ping")], headers={"MCP-Protocol-Version": "2025-06-18"}).status_code == 400


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b"[" * 100_000, b'"\\ud800"', b"NaN"], ids=range(6))
def test_malformed_json_is_a_parse_error(site, body):
    headers = {"Authorization": f"Bearer {site.token}", "Content-Type": "application/json"}
    answer = site.http.post("/api/mcp", data=body, headers=headers)
    assert (answer.status_code, answer.json["error"]["code"]) == (400, -32700)


def test_a_broken_schema_names_the_rule_and_echoes_nothing(site):
    assert "result" in site.post(tool_call("search_documents", query="q" * 256)).json
    error = site.post(tool_call("search_documents", query="q" * 257, secret_key=1)).json["error"]
    assert error == {"code": -32602, "message": "Invalid arguments. query: Must be at most 256 characters."}
    assert "path: Missing" in site.post(tool_call("get_document", repository="a/b")).json["error"]["message"]
    assert "secret" not in site.post(tool_call("secret")).text


def test_arguments_are_read_as_clients_send_them(site):
    site.add({f"{n}.md": "word" for n in range(7)})
    assert len(site.find("word", limit="5", type="", tag=None, repository="", unknown=1)) == 5
    assert site.post(rpc("tools/call", {"name": "list_repositories"})).json["result"]["isError"] is False


def test_tools_are_described_in_the_shape_every_client_accepts(site):
    tools = site.post(rpc("tools/list")).json["result"]["tools"]
    assert [tool["name"] for tool in tools] == list(TOOLS)
    for tool in tools:
        schema = tool["inputSchema"]
        assert tool["annotations"]["readOnlyHint"] is True
        assert "outputSchema" not in tool
        assert schema["type"] == "object"
        assert all(each["description"] and isinstance(each["type"], str) for each in schema["properties"].values())
        assert not any(word in json.dumps(schema) for word in ("$ref", "$schema", "additionalProperties", '"minimum"'))


_SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.just("acme/docs")
_JSON = st.recursive(
    _SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3)
)
_ARGUMENTS = st.dictionaries(
    st.sampled_from(sorted({n for t in TOOLS.values() for n in t.arguments().fields})), _SCALARS
)
_TOOL = st.sampled_from(list(TOOLS))
_PARAMS = st.fixed_dictionaries({"name": _TOOL, "arguments": _ARGUMENTS}, optional={"uri": _SCALARS, "_meta": _JSON})
_BODIES = st.one_of(
    _JSON,
    st.builds(rpc, st.sampled_from(list(METHODS)), _JSON | _PARAMS),
    st.builds(rpc, st.just("tools/call"), _PARAMS),
    st.fixed_dictionaries({"jsonrpc": st.just("2.0"), "id": _JSON, "method": _JSON}),
    st.fixed_dictionaries({"tool": _TOOL, "params": _JSON | _ARGUMENTS}),
)


def test_no_json_causes_a_server_error(site, events):
    site.add({"a.md": "# A"})

    @settings(max_examples=400)
    @given(_BODIES)
    def check(body):
        answer = site.post(body)
        assert answer.status_code < 500
        assert "temporarily unavailable" not in answer.text

    check()
    assert events("mcp.tool.crashed") == []
