"""This code beside a release's, taking turns: first syncs, keyword searches, page views and memory."""

import argparse
import compileall
import random
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.harness import (
    THIS_CODE,
    Client,
    Deployment,
    deployment,
    load_questions,
    peak_memory,
    scratch_folder,
    searcher,
    structured,
    time_in_turn,
)
from tests.releases.checkout import RELEASE_COMMIT, MissingCommit, export_commit

RELEASE, THIS = "release", "this code"
# A corpus with more Markdown than this is synced once.
SMALL_MEGABYTES = 50
# Half are viewed for their times, and the other half while memory is sampled.
SAMPLED_PAGES = 160
SEARCH_TOOLS = ("search_documents", "search_docs")


@dataclass(frozen=True)
class Page:
    title: str
    address: str


def compare(name: str, values: Mapping[str, float], unit: str, target: str = "") -> None:
    theirs, ours = values[RELEASE], values[THIS]
    print(f"{name:<52}{theirs:>10.2f}{ours:>11.2f} {unit:<3}{ours / theirs:>7.2f}  {target}".rstrip(), flush=True)


def medians(samples: Mapping[str, Sequence[float]]) -> dict[str, float]:
    return {side: statistics.median(values) for side, values in samples.items()}


def in_turn(number: int) -> tuple[str, str]:
    """Who goes first changes each time, since the second finds the machine's caches warmer."""
    return (THIS, RELEASE) if number % 2 else (RELEASE, THIS)


@contextmanager
def unsynced(code: Path, corpus: Path) -> Iterator[Deployment]:
    """A new deployment with the corpus added. It is public, so that a page view needs no sign-in."""
    with scratch_folder() as folder, deployment(folder / "home", code=code) as site:
        # No second sync falls due while the worker's memory is sampled.
        site.environment["DMR_SYNC_INTERVAL_SECONDS"] = "86400"
        site.dmr("repo", "add", "docs/corpus", corpus.resolve(), "--audience", "public")
        site.dmr("workspace", "set", "public", "on")
        yield site


def compare_syncs(codes: Mapping[str, Path], corpus: Path, rounds: int, keep: ExitStack) -> dict[str, Deployment]:
    """Returns the last round's deployments, which last as long as `keep`."""
    seconds, product, postgres = ({side: [] for side in codes} for _ in range(3))
    for number in range(rounds):
        with ExitStack() as stack:
            sites = {side: stack.enter_context(unsynced(code, corpus)) for side, code in codes.items()}
            for side in in_turn(number):
                with peak_memory(sites[side].postgres_pid) as postgres_peak:
                    took, megabytes = sites[side].timed_sync()
                seconds[side].append(took)
                product[side].append(megabytes)
                postgres[side].append(postgres_peak.megabytes)
            if number == rounds - 1:
                keep.push(stack.pop_all())
    compare(f"first sync, median of {rounds}", medians(seconds), "s", "at most 1.3")
    compare("first sync: peak memory, all processes", medians(product), "MB")
    compare("first sync: peak memory, Postgres", medians(postgres), "MB")
    return sites


def count_pages(client: Client) -> int:
    [repository] = structured(client.tool("list_repositories"))["repositories"]
    return int(repository["documents"])


def sample_pages(client: Client) -> list[Page]:
    """Through tools, which leave a page's first view still to come."""
    count = count_pages(client)
    pages = []
    for offset in random.Random(1).sample(range(count), min(SAMPLED_PAGES, count)):
        [listed] = structured(client.tool("list_docs", offset=offset, limit=1))["content"]
        url = structured(client.tool("get_doc", path=listed["path"]))["url"]
        pages.append(Page(listed["name"], urlsplit(url).path))
    return pages


def compare_searches(clients: Mapping[str, Client], queries: Mapping[str, list[str]], rounds: int) -> None:
    for tool in SEARCH_TOOLS:
        for kind, each in queries.items():
            # The first round only warms the caches.
            time_in_turn(clients, searcher(tool), each)
            times = time_in_turn(clients, searcher(tool), each * rounds)
            compare(f"{tool}, {kind}: median", medians(times), "ms", "at most 1")


def compare_views(clients: Mapping[str, Client], pages: Sequence[Page]) -> None:
    addresses = [page.address for page in pages]
    # The server's first view also pays for starting whatever renders pages.
    compare("page view, the server's first", medians(time_in_turn(clients, Client.get, addresses[:1])), "ms")
    for which in ("first", "second"):
        times = time_in_turn(clients, Client.get, addresses[1:])
        compare(f"page view, a page's {which}: median", medians(times), "ms")
        compare(f"page view, a page's {which}: slowest", {side: max(each) for side, each in times.items()}, "ms")


def compare_serving_memory(sites: Mapping[str, Deployment], queries: Sequence[str], pages: Sequence[Page]) -> None:
    """One side at a time, because two would share their libraries' pages and each be charged half."""
    product, postgres = {}, {}
    for side, site in sites.items():
        with site.serving(), site.working() as worker:
            client = site.client()
            with (
                peak_memory(site.server_pid, worker) as product[side],
                peak_memory(site.postgres_pid) as postgres[side],
            ):
                for tool in SEARCH_TOOLS:
                    for query in queries:
                        client.tool(tool, query=query)
                for page in pages:
                    client.get(page.address)
                client.tool("validate_okf_document", content="# A page")
    compare("serving: peak memory, web and worker processes", {s: p.megabytes for s, p in product.items()}, "MB")
    compare("serving: number of those processes", {s: p.processes for s, p in product.items()}, "")
    compare("serving: peak memory, Postgres", {s: p.megabytes for s, p in postgres.items()}, "MB")


def compare_on(codes: Mapping[str, Path], corpus: Path, questions: list[str], rounds: int) -> None:
    print(f"\n{corpus.resolve().name:<52}{RELEASE:>10}{THIS:>11}{'ratio':>11}", flush=True)
    is_small = sum(path.stat().st_size for path in corpus.rglob("*.md")) / 1e6 <= SMALL_MEGABYTES
    with ExitStack() as keep:
        sites = compare_syncs(codes, corpus, rounds if is_small else 1, keep)
        with sites[RELEASE].serving(), sites[THIS].serving():
            clients = {side: site.client() for side, site in sites.items()}
            compare("pages", {side: count_pages(client) for side, client in clients.items()}, "")
            pages = sample_pages(clients[RELEASE])
            # The first words of titles are sure to have hits. A whole question seldom has one with every word.
            keywords = [" ".join(page.title.split()[:3])[:256] for page in pages]
            compare_searches(clients, {"questions": questions, "keywords": keywords}, rounds)
            compare_views(clients, pages[::2])
        compare_serving_memory(sites, [*questions, *keywords], pages[1::2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", metavar="corpus", nargs="+", type=Path, help="a folder, such as ray-docs")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--release", default=RELEASE_COMMIT, metavar="COMMIT", help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, help="of searches, and of a small corpus's sync")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1.")
    if not (all(each.is_dir() for each in arguments.corpora) and arguments.questions.is_file()):
        parser.error("Give one or more folders, and then the file of questions.")
    questions = [each["query"][:256] for each in load_questions(arguments.questions)]
    with scratch_folder() as folder:
        try:
            codes = {RELEASE: export_commit(arguments.release, folder), THIS: THIS_CODE}
        except MissingCommit as error:
            parser.error(str(error))
        # So that neither side is timed while Python compiles it.
        for code in codes.values():
            compileall.compile_dir(code / "dmr", quiet=1)
        for corpus in arguments.corpora:
            compare_on(codes, corpus, questions, arguments.rounds)


if __name__ == "__main__":
    main()
