"""The Dockerfile's steps and compose.yaml's services, run in an empty folder. No container engine is needed."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from string import Template

import requests
import yaml

from tests.support.processes import Process
from tests.support.site import ROOT, clean_environment, tool_call, wait_for


class Image:
    """`folder` stands for /opt/dmr. An instruction that it does not know fails the test."""

    def __init__(self, folder):
        # Another user may be unable to reach the Python that runs the tests, as under /root.
        reachable = all(each.stat().st_mode & 1 for each in Path(sys.executable).resolve().parents)
        (folder / "python").symlink_to(Path(sys.executable).resolve() if reachable else "/usr/bin/python3")
        self.environment = clean_environment() | {"PATH": f"{folder}:{os.defpath}", "PYTHONPATH": ""}
        self.prefix = []
        for line in (ROOT / "Dockerfile").read_text().replace("/opt/dmr", str(folder)).splitlines():
            if line and not line.startswith(("#", "FROM ", "EXPOSE ")):
                instruction, rest = line.split(" ", 1)
                getattr(self, f"_{instruction.lower()}")(rest)

    def run(self, *command):
        options = {"env": self.environment, "cwd": self.folder, "capture_output": True, "text": True}
        return subprocess.run([*self.prefix, *command], **options)

    def _env(self, rest):
        self.environment |= dict(each.split("=") for each in Template(rest).substitute(self.environment).split())

    def _workdir(self, rest):
        self.folder = Path(rest)
        self.folder.mkdir()

    def _copy(self, rest):
        *sources, target = rest.split()
        for source in sources:
            (shutil.copytree if (ROOT / source).is_dir() else shutil.copy)(ROOT / source, self.folder / target)

    def _run(self, rest):
        done = self.run("sh", "-c", rest)
        assert done.returncode == 0, done.stderr

    def _user(self, rest):
        user, group = map(int, rest.split(":"))
        assert user != 0
        if os.geteuid() == 0:
            self.prefix = ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"]
        self.environment = {name: self.environment[name] for name in ("PATH", "DMR_CACHE", "DMR_HOME")}

    def _healthcheck(self, rest):
        self.health_check = ["sh", "-c", rest.partition(" CMD ")[2]]

    def _cmd(self, rest):
        self.command = json.loads(rest)


def test_the_image_serves_by_meaning_without_root_or_a_download(site, home):
    image = Image(home)
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    assert services["web"]["environment"].keys() == {"DATABASE_URL", "PGPASSWORD", "SECRET_KEY"}
    site.add({"keys.md": "# Keys\n\nRotate the signing keys."})
    site.sql("UPDATE repositories SET sync_due_at = now() + interval '1 day'")
    image.environment |= {name: site.environment[name] for name in ("DATABASE_URL", "SECRET_KEY", "PORT")}
    image.environment |= {"HF_HUB_OFFLINE": "1", "GUNICORN_CMD_ARGS": f"--bind 127.0.0.1:{site.settings.port}"}
    assert image.run(*image.health_check).returncode == 1
    assert "database.migrated" in image.run(*services["release"]["command"]).stdout

    def start(name):
        command = services[name].get("command", image.command)
        return Process([*image.prefix, *command], image.environment, site.folder, image.folder)

    def ask():
        headers = {"Authorization": f"Bearer {site.token}", "Connection": "close"}
        answer = requests.post(site.settings.mcp_url, json=tool_call("search_docs", query="secrets"), headers=headers)
        return answer.json()["result"]["structuredContent"]

    with start("web"), start("worker") as worker:
        worker.wait_for_output("embedding.finished")
        wait_for(lambda: image.run(*image.health_check).returncode == 0)
        wait_for(lambda: ask()["mode"] == "hybrid")
        assert [hit["title"] for hit in ask()["content"]] == ["Keys"]
