"""First syncs and search_documents, beside qmd, on a small corpus and a large one."""

import argparse
import random
import statistics
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.harness import Client, Deployment, deployment, load_questions, median_times, qmd, report, scratch_folder
from dmr.db.pool import Database
from dmr.pages.parsing import decode, draft_markdown, find_title, parse_text
from dmr.workspace.repositories import Configuration, add_repository

SAMPLED_TITLES = 165
INDEXING_ROUNDS = 5


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*.md")) / 1e6


def sample_titles(folder: Path) -> list[str]:
    """Keyword queries that are sure to have hits: the first three words of pages' titles."""
    paths = random.Random(1).sample(sorted(folder.rglob("*.md")), SAMPLED_TITLES)
    drafts = [draft_markdown(path.name, decode(path.read_bytes())) for path in paths]
    return [" ".join(find_title(each, parse_text(each.text, each.dialect)).split()[:3])[:256] for each in drafts]


def add_folders(site: Deployment, folders: list[Path]) -> None:
    with closing(Database(site.environment["DATABASE_URL"], size=1)) as database, database.write() as connection:
        for number, folder in enumerate(folders):
            add_repository(connection, "benchmark", Configuration(name=f"docs/r{number}", source=str(folder.resolve())))


def searcher(client: Client) -> Callable[[str], bytes]:
    return lambda query: client.tool("search_documents", query=query)


def compare_indexing(program: str, docs: Path) -> float:
    """The two take turns, since one run of a few seconds is noisy. Returns our median."""
    theirs, ours = [], []
    for _ in range(INDEXING_ROUNDS):
        with qmd(program, docs) as (_, seconds):
            theirs.append(seconds)
        with scratch_folder() as folder, deployment(folder / "home") as site:
            add_folders(site, [docs])
            ours.append(site.timed_sync()[0])
    report("indexing small: qmd", statistics.median(theirs), "s")
    report("first sync small", statistics.median(ours), "s")
    report("first sync small / qmd", statistics.median(ours) / statistics.median(theirs), "x", "at most 1")
    return statistics.median(ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path, help="ray-docs")
    parser.add_argument("large", type=Path, help="aws-docs")
    parser.add_argument("questions", type=Path)
    parser.add_argument("--qmd", default="qmd")
    parser.add_argument("--keep", type=Path, help="Keep the databases here. Those found there are not synced again.")
    arguments = parser.parse_args()
    small, large = arguments.small, arguments.large
    corpora = {"small": [small], "large, as one": [large], "large, as many": sorted((large / "docs").iterdir())}

    with ExitStack() as stack:
        work = arguments.keep or stack.enter_context(scratch_folder())
        small_pace = compare_indexing(arguments.qmd, small) / megabytes(small)
        qmd_search, _ = stack.enter_context(qmd(arguments.qmd, small))
        clients = {}
        for number, (name, folders) in enumerate(corpora.items()):
            kept = (work / str(number)).exists()
            site = stack.enter_context(deployment(work / str(number)))
            if not kept:
                add_folders(site, folders)
                seconds, peak = site.timed_sync()
                report(f"first sync {name}: peak memory", peak, "MB", "under 400")
                if name != "small":
                    pace = seconds / sum(map(megabytes, folders))
                    report(f"first sync {name}", seconds, "s")
                    report(f"first sync {name} / small, for each MB", pace / small_pace, "x", "at most 1.5")
            stack.enter_context(site.serving())
            clients[name] = site.client()

        questions = [each["query"][:256] for each in load_questions(arguments.questions)]
        for kind, (on_small, on_large) in {
            "questions": (questions, questions),
            "keywords": (sample_titles(small), sample_titles(large)),
        }.items():
            medians = median_times(
                {"qmd": (qmd_search, on_small), "ping": (lambda _: clients["small"].send("ping"), on_small)}
                | {
                    name: (searcher(client), on_small if name == "small" else on_large)
                    for name, client in clients.items()
                },
                rounds=7,
            )
            for name, median in medians.items():
                report(f"{kind}: median, {name}", median, "ms")
            report(f"{kind}: qmd / small", medians["qmd"] / medians["small"], "x", "at least 8")
            report(f"{kind}: small / ping", medians["small"] / medians["ping"], "x")
            for name in list(corpora)[1:]:
                report(f"{kind}: {name} / small", medians[name] / medians["small"], "x", "at most 2")


if __name__ == "__main__":
    main()
