"""One version's code on one DMR_HOME with its embedded Postgres, driven by its commands and over HTTP."""

import re
import subprocess
import sys
from contextlib import contextmanager, suppress

import requests

from dmr.db.embedded import database_url
from dmr.foundation.settings import load_settings
from tests.support.portal import PASSWORD
from tests.support.processes import Process
from tests.support.site import clean_environment, free_port, tool_call, wait_for


class Installation:
    def __init__(self, code, home):
        self.code, self.home = code, home
        self.environment = clean_environment() | {
            "PYTHONPATH": str(code),
            "DMR_HOME": str(home),
            "LLM_PROVIDER": "none",
            # What a command has synced is due again by the time that a worker starts.
            "DMR_SYNC_INTERVAL_SECONDS": "1",
            # Answers hold URLs, which must not change with the port.
            "PUBLIC_URL": "http://127.0.0.1",
        }

    def python(self, *arguments, stdin=None):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, cwd=self.code, input=stdin, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def dmr(self, *arguments, stdin=None):
        return self.python("-m", "dmr", *arguments, stdin=stdin)

    def postgres(self):
        """Keeps the home's Postgres running, and yields its URL. Otherwise each command starts and stops it."""
        return database_url(load_settings(self.environment))

    @contextmanager
    def serving(self):
        """`dmr serve`, which includes a worker."""
        with self._start(["dmr", "serve"], {}) as web:
            yield web

    @contextmanager
    def serving_without_worker(self):
        """The Procfile's release and web commands."""
        with self.postgres() as url:
            self.dmr("migrate")
            lines = dict(line.split(": ", 1) for line in (self.code / "Procfile").read_text().splitlines())
            with self._start([*lines["web"].split(), "--bind", "127.0.0.1:{port}"], {"DATABASE_URL": url}) as web:
                yield web

    @contextmanager
    def _start(self, arguments, settings):
        port = free_port()
        command = [sys.executable, "-m", *(each.format(port=port) for each in arguments)]
        environment = self.environment | settings | {"PORT": str(port)}
        with Process(command, environment, self.home.parent, cwd=self.code) as process:
            web = Web(process, f"http://127.0.0.1:{port}")
            wait_for(lambda: web.is_healthy() or process.popen.poll() is not None)
            assert process.popen.poll() is None, process.output
            yield web


class Web:
    def __init__(self, process, origin):
        self.process, self._origin = process, origin

    def _send(self, method, path, headers=None, **options):
        # A server that is told to stop waits for its kept-alive connections.
        headers = {"Connection": "close", **(headers or {})}
        return requests.request(
            method, self._origin + path, headers=headers, allow_redirects=False, timeout=40, **options
        )

    def get(self, path, cookies=None):
        return self._send("GET", path, cookies=cookies)

    def is_healthy(self):
        with suppress(requests.ConnectionError):
            return self.get("/api/health").status_code == 200

    def call(self, token, tool, arguments):
        """The structured result, or the status of a refusal."""
        answer = self._send("POST", "/api/mcp", {"Authorization": f"Bearer {token}"}, json=tool_call(tool, **arguments))
        return answer.json()["result"]["structuredContent"] if answer.ok else answer.status_code

    def sign_in(self, email):
        """Returns the session's cookies."""
        page = self.get("/sign-in")
        csrf_token = re.search(r'name="csrf_token" value="([^"]+)"', page.text)[1]
        form = {"email": email, "password": PASSWORD, "csrf_token": csrf_token}
        answer = self._send("POST", "/sign-in", data=form, cookies=page.cookies)
        assert answer.status_code == 303
        return answer.cookies.get_dict()
