"""Metrics in Prometheus's format. No label names a repository or a person.

Under gunicorn each process keeps its numbers in a file of a shared folder, and a scrape adds them up. prometheus_client
decides on that when it is imported, so gunicorn's master must not import this module.
"""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import prometheus_client as prometheus
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from dmr.db.pool import Database
from dmr.db.queries import fetch_rows
from dmr.foundation.errors import Unavailable
from dmr.foundation.sandbox import Sandbox

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SAMPLE_SECONDS = 1.0
DATABASE_SECONDS = 2.0
_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15)
# Each one's description, and how it is found among the repositories that are being synced.
_STORED = {
    "dmr_repositories": ("Repositories that are being synced.", "count(*)"),
    "dmr_sync_failing_repositories": ("Repositories whose last sync failed.", "count(sync_error)"),
    "dmr_sync_age_seconds": (
        "Time since the last good sync, for the repository where that is longest.",
        "extract(epoch FROM now() - min(synced_at))",
    ),
    "dmr_embedding_backlog_passages": (
        "Passages that have no vector yet.",
        "sum(passages - CASE WHEN r.vector_space = w.vector_space THEN embedded_passages ELSE 0 END)"
        " FILTER (WHERE %(embeds)s)",
    ),
}


class Metrics:
    def __init__(self, database: Database, sandbox: Sandbox, *, embeds: bool) -> None:
        self._database = database
        self._sandbox = sandbox
        own = prometheus.CollectorRegistry()
        self._calls = prometheus.Counter("dmr_tool_calls", "Tool calls.", ["tool", "outcome"], registry=own)
        self._durations = prometheus.Histogram(
            "dmr_tool_duration_seconds", "How long tool calls took.", ["tool"], buckets=_BUCKETS, registry=own
        )
        self._refusals = prometheus.Counter("dmr_refusals", "MCP requests turned away.", ["reason"], registry=own)
        self._jobs = prometheus.Counter("dmr_sandbox_jobs", "Sandbox jobs that ended.", ["outcome"], registry=own)
        self._connections, self._children = (
            prometheus.Gauge(name, description, ["state"], multiprocess_mode="livesum", registry=own)
            for name, description in (
                ("dmr_pool_connections", "Database connections of the web processes, and requests waiting for one."),
                ("dmr_sandbox_children", "Sandbox children of the web processes."),
            )
        )
        self._counted_jobs: Counter[str] = Counter()
        self._scraped = own
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            self._scraped = prometheus.CollectorRegistry()
            MultiProcessCollector(self._scraped)
        self._scraped.register(_StoredMetrics(database, embeds=embeds))
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_sampling, daemon=True).start()

    def record_call(self, tool: str, outcome: str, seconds: float) -> None:
        self._calls.labels(tool, outcome).inc()
        self._durations.labels(tool).observe(seconds)

    def record_refusal(self, reason: str) -> None:
        self._refusals.labels(reason).inc()

    def render(self) -> bytes:
        self._sample()
        return prometheus.generate_latest(self._scraped)

    def close(self) -> None:
        self._closed.set()

    def _keep_sampling(self) -> None:
        self._sample()
        while not self._closed.wait(SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        with self._lock:
            for state, count in self._database.count_connections().items():
                self._connections.labels(state).set(count)
            for state, count in self._sandbox.count_children().items():
                self._children.labels(state).set(count)
            for outcome, count in (self._sandbox.outcomes - self._counted_jobs).items():
                self._jobs.labels(outcome).inc(count)
                self._counted_jobs[outcome] += count


class _StoredMetrics(Collector):
    """What the database knows. While it is down, the other metrics are still served."""

    def __init__(self, database: Database, *, embeds: bool) -> None:
        self._database = database
        self._embeds = embeds

    def collect(self) -> Iterator[GaugeMetricFamily]:
        columns = ", ".join(expression for _, expression in _STORED.values())
        query = f"SELECT {columns} FROM workspace w, repositories r WHERE NOT blocked AND NOT withdrawn"
        values: tuple[float | None, ...] = ()
        with suppress(Unavailable), self._database.read(seconds=DATABASE_SECONDS) as connection:
            [values] = fetch_rows(connection, query, embeds=self._embeds)
        yield GaugeMetricFamily("dmr_database_up", "Whether the database answered this scrape.", int(bool(values)))
        for (name, (description, _)), value in zip(_STORED.items(), values, strict=False):
            yield GaugeMetricFamily(name, description, float(value or 0))
