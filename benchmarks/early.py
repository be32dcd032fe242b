"""How soon a new repository is searched by meaning, and how well, while a worker still embeds it."""

import argparse
import os
import signal
import time
from pathlib import Path

from benchmarks.corpora import add_folders
from benchmarks.harness import deployment, load_questions, report, scratch_folder, structured
from benchmarks.quality import measure_gain, search_docs

POLL_SECONDS = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="ray-docs")
    parser.add_argument("questions", type=Path)
    arguments = parser.parse_args()
    questions = load_questions(arguments.questions)
    with scratch_folder() as folder, deployment(folder / "home", "local") as site, site.connect() as connection:
        site.environment["DMR_SYNC_INTERVAL_SECONDS"] = "86400"
        add_folders(site, [arguments.docs])
        site.dmr("sync")
        with site.serving(), site.working() as worker:
            client, started = site.client(), time.perf_counter()
            while structured(client.tool("search_docs", query="actors"))["mode"] != "hybrid":
                time.sleep(POLL_SECONDS)
            until_ready = time.perf_counter() - started
            # The worker and the clock stand still while the questions are asked.
            os.kill(worker, signal.SIGSTOP)
            try:
                early, _ = measure_gain(search_docs(client, "hybrid"), questions)
            finally:
                os.kill(worker, signal.SIGCONT)
            started = time.perf_counter()
            while connection.execute("SELECT FROM repositories WHERE embedded_passages < passages").rowcount:
                time.sleep(POLL_SECONDS)
            whole = until_ready + time.perf_counter() - started
            final, _ = measure_gain(search_docs(client, "hybrid"), questions)
    report("embedding", whole, "s")
    report("until it is searched by meaning / that", until_ready / whole, "x", "at most 0.35")
    report("nDCG@10 then", early)
    report("nDCG@10 then / at the end", early / final, "x", "at least 0.95")


if __name__ == "__main__":
    main()
