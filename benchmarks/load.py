"""Sixteen callers at once, more than the limits allow, and memory over many calls."""

import argparse
import http.client
import itertools
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.harness import (
    Deployment,
    deployment,
    load_questions,
    report,
    resident_megabytes,
    scratch_folder,
)
from benchmarks.speed import add_folders

CALLERS = 16
# Each call's status and milliseconds.
Calls = list[tuple[int, float]]


def hammer(site: Deployment, tokens: Sequence[str], queries: Sequence[str], calls_each: int) -> Calls:
    """One caller for each token, each sending its next call as soon as the last is answered."""

    def call_in_turn(number: int) -> Calls:
        client, calls = site.client(tokens[number]), []
        for query in itertools.islice(itertools.cycle(queries), number * 7, number * 7 + calls_each):
            started = time.perf_counter()
            status, body = client.send("tools/call", {"name": "search_documents", "arguments": {"query": query}})
            calls.append((500 if b'"isError":true' in body else status, (time.perf_counter() - started) * 1000))
        return calls

    with ThreadPoolExecutor(len(tokens)) as pool:
        return list(itertools.chain(*pool.map(call_in_turn, range(len(tokens)))))


def time_portal(site: Deployment) -> float:
    with closing(http.client.HTTPConnection("localhost", site.port)) as browser:
        started = time.perf_counter()
        browser.request("GET", "/sign-in")
        if browser.getresponse().status != 200:
            raise RuntimeError("The portal did not answer.")
    return (time.perf_counter() - started) * 1000


def measure_concurrency(site: Deployment, tokens: list[str], queries: list[str], processes: int) -> None:
    name = f"{CALLERS} callers, {processes} web"
    with site.serving(processes):
        hammer(site, tokens[:CALLERS], queries, 50)
        started = time.perf_counter()
        calls = hammer(site, tokens[:CALLERS], queries, 300)
        report(f"{name}: throughput", len(calls) / (time.perf_counter() - started), "/s")
    times = [milliseconds for _, milliseconds in calls]
    report(f"{name}: errors", sum(status != 200 for status, _ in calls), "", "none")
    report(f"{name}: median", statistics.median(times), "ms")
    report(f"{name}: p99 / median", statistics.quantiles(times, n=100)[-1] / statistics.median(times), "x", "at most 3")


def measure_overload(site: Deployment, tokens: list[str], queries: list[str]) -> None:
    with site.serving(), ThreadPoolExecutor(1) as pool:
        running, portal = pool.submit(hammer, site, [*tokens[:8]] * 8, queries, 60), []
        while not running.done():
            portal.append(time_portal(site))
    medians = {}
    for status, count in sorted(Counter(status for status, _ in running.result()).items()):
        medians[status] = statistics.median(ms for each, ms in running.result() if each == status)
        report(f"64 callers on 8 tokens: {count} answers of {status}, median", medians[status], "ms")
    report(
        "64 callers on 8 tokens: the portal's median / a served call's", statistics.median(portal) / medians[200], "x"
    )


def measure_memory(site: Deployment, tokens: list[str], queries: list[str], calls: int) -> None:
    with site.serving() as [web]:
        hammer(site, tokens[:4], queries, 1250)
        before = resident_megabytes(web)
        # A word of its own in every query, so that no cache stays small by luck.
        fresh = [f"{query[:240]} w{number}" for number, query in zip(range(calls), itertools.cycle(queries))]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: hammer(site, [tokens[n]], fresh[n::4], calls // 4), range(4)))
        report("memory after 5,000 calls", before, "MB")
        report(f"memory after {calls:,} more / that", resident_megabytes(web) / before, "x", "flat")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="ray-docs")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--calls", type=int, default=50_000, help="How many calls the memory is watched over.")
    arguments = parser.parse_args()
    queries = [each["query"][:256] for each in load_questions(arguments.questions)]
    with scratch_folder() as folder, deployment(folder / "home") as site:
        add_folders(site, [arguments.docs])
        site.dmr("sync")
        tokens = [site.make_token() for _ in range(CALLERS)]
        for processes in (1, 2):
            measure_concurrency(site, tokens, queries, processes)
        measure_overload(site, tokens, queries)
        measure_memory(site, tokens, queries, arguments.calls)


if __name__ == "__main__":
    main()
