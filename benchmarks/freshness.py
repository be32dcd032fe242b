"""One changed page in a large private git repository: how long it takes to sync, and to be found after a webhook."""

import argparse
import hmac
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import requests

from benchmarks.harness import deployment, report, scratch_folder, structured
from tests.support.git_server import GitServer

SECRET = "benchmark"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="aws-docs")
    docs = parser.parse_args().docs
    with scratch_folder() as folder, GitServer(folder / "git") as server, deployment(folder / "home") as site:
        shutil.copytree(docs, folder / "git/acme/docs.git")
        remote, server.password = server.create({}), SECRET
        remote.git("repack", "-adq")
        page = str(sorted(docs.rglob("*.md"))[1000].relative_to(docs))
        site.dmr("repo", "add", "acme/docs", remote.url, "--token-stdin", stdin=SECRET)

        def change(word: str) -> None:
            remote.commit({page: f"{(docs / page).read_text()}\n{word}\n"})

        first, peak = site.timed_sync()
        report("first sync", first, "s")
        report("first sync: peak memory", peak, "MB", "under 400")
        change("zebrafirst")
        again, _ = site.timed_sync()
        report("one changed page", again, "s")
        report("one changed page / first sync", again / first, "x", "at most 0.05")

        command = [sys.executable, "-m", "dmr", "worker"]
        with (
            site.serving(DMR_GITHUB_WEBHOOK_SECRET=SECRET),
            subprocess.Popen(command, env=site.environment, stdout=subprocess.DEVNULL) as worker,
        ):
            try:
                client = site.client()
                change("zebrasecond")
                body = json.dumps({"repository": {"clone_url": remote.url}}).encode()
                headers = {"X-Hub-Signature-256": f"sha256={hmac.new(SECRET.encode(), body, 'sha256').hexdigest()}"}
                started = time.perf_counter()
                requests.post(f"http://127.0.0.1:{site.port}/api/webhooks/github", body, headers=headers)
                while not structured(client.tool("search_documents", query="zebrasecond"))["total"]:
                    time.sleep(0.05)
                report("from a webhook to a search hit", time.perf_counter() - started, "s", "at most 5")
            finally:
                worker.terminate()


if __name__ == "__main__":
    main()
