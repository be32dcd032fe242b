"""The manual's set-ups for a reverse proxy, an outbound proxy and a private CA, with nginx and tinyproxy."""

import os
import re
import shutil
import socket
from contextlib import closing

import pytest
import requests
import trustme

from tests.support.git_server import LoopbackServer
from tests.support.github import GitHub
from tests.support.portal import PASSWORD, add_person
from tests.support.processes import Process, Worker
from tests.support.site import ROOT, free_port, tool_call, wait_for


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority


@pytest.fixture
def find_program(require):
    def find(name):
        found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
        return require(found, f"NO {name.upper()}: install it for this test, as .ci/run does.")

    return find


def wait_for_port(port):
    def is_open():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(is_open)


def test_people_and_agents_work_through_the_manuals_nginx(site, serve, tmp_path, authority, find_program):
    port = free_port()
    origin = f"https://127.0.0.1:{port}"
    site.add({"a.md": "# Alpha"}, audience="public")
    site.switch("public")
    add_person(site, "ana@example.com")
    server = serve(PUBLIC_URL=origin, DMR_TRUSTED_PROXIES=1, DMR_RATE_LIMIT_PER_MINUTE=2)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    block = re.search(r"(?s)```nginx\n(.*?)```", (ROOT / "docs/networks.md").read_text())[1]
    block = re.sub(r"/etc/\S+\.pem", str(tmp_path / "server.pem"), block)
    block = block.replace("listen 443", f"listen 127.0.0.1:{port}").replace("http://127.0.0.1:8000", server.origin)
    folders = "".join(f"{x}_temp_path {tmp_path};" for x in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ {folders} {block} }}"
    )
    command = [find_program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]
    with Process(command, {}, tmp_path), closing(requests.Session()) as browser:
        wait_for_port(port)
        browser.trust_env, browser.verify = False, str(tmp_path / "ca.pem")
        token = re.search(r'name="csrf_token" value="([^"]+)"', browser.get(f"{origin}/sign-in").text)[1]
        form = {"csrf_token": token, "email": "ana@example.com", "password": PASSWORD, "next": "/account"}
        assert browser.post(f"{origin}/sign-in", data=form).url == f"{origin}/account"

        def call(**headers):
            return browser.post(f"{origin}/api/mcp", json=tool_call("get_doc", path="a.md"), headers=headers)

        page = call(Authorization=f"Bearer {site.token}").json()["result"]["structuredContent"]
        assert page["url"] == f"{origin}/acme/docs/a"
        # An address that the client makes up gets it no further calls.
        assert [call(**{"X-Forwarded-For": f"192.0.2.{x}"}).status_code for x in range(3)] == [200, 200, 429]


def test_a_worker_reaches_git_and_github_through_a_proxy_and_a_private_ca(
    site, git_server, tmp_path, authority, find_program
):
    git_server.create({"a.md": "alpha"})
    port = free_port()
    (tmp_path / "proxy.conf").write_text(f"Port {port}\nListen 127.0.0.1\nTimeout 30\nLogLevel Connect\n")
    with (
        GitHub(git_server) as github,
        LoopbackServer(github.serve, authority.issue_cert("127.0.0.1")) as api,
        Process([find_program("tinyproxy"), "-d", "-c", tmp_path / "proxy.conf"], {}, tmp_path) as proxy,
    ):
        wait_for_port(port)
        github.offer(1, "acme/docs")
        bundle = tmp_path / "bundle.pem"
        bundle.write_text((tmp_path / "ca.pem").read_text() + (tmp_path / "authority.pem").read_text())
        site.environment = {name: x for name, x in site.environment.items() if not name.lower().endswith("_proxy")}
        site.configure(
            **github.settings | {"DMR_GITHUB_API_URL": f"{api.origin}/api/v3"},
            HTTPS_PROXY=f"http://127.0.0.1:{port}",
            SSL_CERT_FILE=bundle,
            REQUESTS_CA_BUNDLE=bundle,
        )
        with Worker(site):
            wait_for(lambda: site.find("alpha"))
        assert set(re.findall(r"CONNECT (127\S+) HTTP", proxy.output)) == {api.host, git_server.host}

        site.environment["NO_PROXY"] = "127.0.0.1"
        proxy.stop()
        assert site.dmr("sync", "acme/docs").returncode == 0
