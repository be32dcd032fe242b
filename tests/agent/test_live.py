"""The endpoint on a real gunicorn with gevent workers."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from dmr.agent.tools import TOOLS
from tests.support.calls import EVERY_CALL, assert_nothing_leaked
from tests.support.site import rpc, tool_call, wait_for

UNAVAILABLE = {"error": "unavailable", "message": "The documentation is temporarily unavailable."}
SEARCH = tool_call("search_documents", query="confidential")


@pytest.fixture
def site(site):
    site.add({"docs/guide.md": "# Guide\n\nA confidential guide."})
    return site


def test_the_official_client_calls_every_tool_in_both_eras(serve):
    server = serve()

    async def work(client):
        listed = await client.list_tools()
        results = {tool.name: await client.call_tool(tool.name, EVERY_CALL[tool.name]) for tool in listed.tools}
        missing = await client.call_tool("get_document", {"repository": "acme/docs", "path": "none.md"})
        return client.protocol_version, results, missing

    for mode, expected in (("legacy", "2025-11-25"), ("auto", "2026-07-28")):
        version, results, missing = server.with_client(work, mode=mode)
        assert version == expected
        assert list(results) == list(TOOLS)
        assert not any(result.is_error for result in results.values())
        assert results["get_document"].structured_content["title"] == "Guide"
        assert (missing.is_error, missing.structured_content["error"]) == (True, "not_found")
    assert len(server.events("mcp.tool.finished")) == 2 * (len(TOOLS) + 1)
    assert server.events("server.message")
    assert "confidential" not in server.output and server.token not in server.output


def test_a_chunked_body_is_refused_one_byte_past_the_limit(serve):
    server = serve()
    for size, status in ((262_144, 200), (262_145, 413), (400_000, 413)):
        assert server.post(data=iter([json.dumps(rpc("ping")).encode().ljust(size)])).status_code == status


def test_concurrency_is_four_for_a_token_and_sixteen_for_a_process(site, serve):
    server = serve()
    tokens = [site.add_token(site.user) for _ in range(5)]
    with ThreadPoolExecutor(25) as pool:
        with site.locked("postings"):
            calls = []
            for token in tokens[:4]:
                five = [pool.submit(server.post, SEARCH, token) for _ in range(5)]
                [refused] = wait_for(lambda five=five: [call.result() for call in five if call.done()])
                assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
                calls += five
            busy = server.post(SEARCH, tokens[4])
            assert (busy.status_code, busy.headers["Retry-After"]) == (503, "1")
            assert server.health() == 200
        assert sorted(call.result().status_code for call in calls) == [200] * 16 + [429] * 4
    assert_nothing_leaked(site, server)


def test_a_call_past_its_deadline_is_unavailable_and_its_query_ends(site, serve):
    assert site.settings.call_timeout_seconds == 15
    server = serve(DMR_CALL_TIMEOUT_SECONDS=2)
    with site.locked("postings"):
        assert server.call("search_documents", query="guide") == UNAVAILABLE
        wait_for(lambda: site.waiting_queries() == 0)
    assert [event["outcome"] for event in server.events("mcp.tool.finished")] == ["timeout"]
    assert_nothing_leaked(site, server)


def test_a_database_outage_is_a_fixed_answer_and_passes(site, serve, postgres):
    server = serve()
    [(name,)] = site.sql("SELECT current_database()")
    with ThreadPoolExecutor(1) as pool, site.locked("postings"):
        running = pool.submit(server.call, "search_documents", query="guide")
        wait_for(site.waiting_queries)
        postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        postgres.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            f" WHERE datname = '{name}' AND application_name = 'dmr'"
        )
        assert running.result() == UNAVAILABLE
    assert (server.post(SEARCH).status_code, server.health()) == (503, 503)
    postgres.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    wait_for(lambda: server.health() == 200)
    assert server.events("mcp.tool.finished")[0]["outcome"] == "unavailable"
    assert name not in server.output
    assert_nothing_leaked(site, server)
