"""Other people's servers, on loopback: any handler function, and a real `git http-backend`."""

import base64
import http.server
import os
import ssl
import subprocess
import threading
from contextlib import suppress

from tests.support.site import write_files

_GIT_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_{field}": "tests" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")},
}


class LoopbackServer:
    """`answer(request)` returns a status, headers and a body. `requests` keeps what was asked."""

    def __init__(self, answer, certificate=None):
        self.answer = answer
        self.requests = []
        outer = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                outer.requests.append(self)
                status, headers, body = outer.answer(self)
                with suppress(OSError):
                    self.send_response(status)
                    for name, value in (headers | {"Content-Length": len(body)}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.origin = f"{'https' if certificate else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class GitRepository:
    def __init__(self, folder, url=None):
        self.folder = write_files(folder, {})
        self.url = url or folder.as_uri()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments, date=None):
        environment = _GIT_ENVIRONMENT | ({"GIT_COMMITTER_DATE": f"{date}T00:00:00Z"} if date else {})
        done = subprocess.run(["git", *arguments], cwd=self.folder, env=environment, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def commit(self, files, *options, date=None):
        write_files(self.folder, files)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Edit", *options, date=date)
        return self.git("rev-parse", "HEAD")


class GitServer(LoopbackServer):
    def __init__(self, root, certificate=None):
        super().__init__(self.serve_git, certificate)
        self.root = root
        self.user, self.password = "x-access-token", None
        self.filters = True
        self.version_2 = True
        self.bytes_sent = 0

    def create(self, files, name="acme/docs"):
        repository = GitRepository(self.root / f"{name}.git", f"{self.origin}/{name}.git")
        repository.commit(files)
        return repository

    def serve_git(self, request):
        given = base64.b64decode(request.headers.get("Authorization", "Basic ")[6:]).decode()
        if self.password and given != f"{self.user}:{self.password}":
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        path, _, query = request.path.partition("?")
        environment = _GIT_ENVIRONMENT | {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_CONFIG_PARAMETERS": f"'uploadpack.allowFilter={str(self.filters).lower()}'",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", "") if self.version_2 else "",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        output = subprocess.run(
            ["git", "http-backend"], env=environment, input=request.body, capture_output=True
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.bytes_sent += len(body)
        return int(headers.pop("Status", "200")[:3]), headers, body
