"""GET /api/metrics."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

from prometheus_client.parser import text_string_to_metric_families

from dmr.usage import metrics
from tests.support.site import wait_for

TOKEN = "a scraper's token"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def parse(text):
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {" ".join([each.name, *sorted(each.labels.values())]): each.value for each in samples}


def test_it_is_absent_without_a_token_and_needs_that_token(site):
    assert site.http.get("/api/metrics", headers=BEARER).status_code == 404
    site.configure(DMR_METRICS_TOKEN=TOKEN)
    given = [{}, {"Authorization": f"Bearer {site.token}"}, {"Authorization": "Bearer é"}, BEARER]
    assert [site.http.get("/api/metrics", headers=each).status_code for each in given] == [401, 401, 401, 200]


def test_every_scrape_has_the_sum_of_all_processes_also_after_one_is_killed(site, serve):
    server = serve(WEB_CONCURRENCY=2, DMR_METRICS_TOKEN=TOKEN)

    def scrape():
        return parse(server.get("/api/metrics", headers=BEARER).text)

    def list_serving():
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: server.call("list_docs"), range(20)))
        return {line["pid"] for line in server.events("mcp.tool.finished")}

    wait_for(lambda: len(list_serving()) == 2)
    serving, calls = list_serving(), len(server.events("mcp.tool.finished"))
    server.post({}, token="wrong")
    server.call("validate_okf_document", content="# A")
    wait_for(lambda: scrape().get("dmr_sandbox_jobs_total result"))
    os.kill(serving.pop(), signal.SIGKILL)
    wait_for(lambda: server.output.count("Booting worker") == 3 and scrape()["dmr_pool_connections max"] == 12)
    expected = {
        "dmr_tool_calls_total list_docs ok": calls,
        "dmr_tool_duration_seconds_count list_docs": calls,
        "dmr_refusals_total unauthorized": 1,
        "dmr_sandbox_children max": 4,
    }
    wait_for(lambda: all(scrape().items() >= expected.items() for _ in range(6)))


def test_it_gives_sync_and_embedding_without_names_and_outlives_the_database(site, monkeypatch):
    site.add({"a.md": "# A\n\nText."})
    site.register("acme/broken", site.folder / "gone")
    site.sync("acme/broken")
    site.sql("UPDATE repositories SET synced_at = synced_at - interval '1 hour'")
    site.configure(DMR_METRICS_TOKEN=TOKEN, LLM_PROVIDER="local")
    site.call("get_doc", path="a.md")
    text = site.http.get("/api/metrics", headers=BEARER).text
    found = parse(text)
    assert "acme" not in text and "example.com" not in text
    assert (found["dmr_repositories"], found["dmr_sync_failing_repositories"]) == (2, 1)
    assert found["dmr_sync_age_seconds"] >= 3600 and found["dmr_embedding_backlog_passages"] == 1
    monkeypatch.setattr(metrics, "DATABASE_SECONDS", 0.1)
    with site.locked("repositories"):
        found = parse(site.http.get("/api/metrics", headers=BEARER).text)
    assert (found["dmr_database_up"], found["dmr_tool_calls_total get_doc ok"]) == (0, 1)
