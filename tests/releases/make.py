"""Writes this version's backup, and what later versions must read from it: `python -m tests.releases.make`."""

import json
import tempfile
from contextlib import closing
from pathlib import Path

from dmr import __version__
from dmr.accounts import identities, oauth_clients, oauth_consents
from dmr.accounts.claims import Identity
from dmr.db.embedded import database_url
from dmr.db.migrate import migrate
from dmr.foundation.settings import load_settings
from dmr.workspace.credentials import encrypt_token
from tests.support.portal import add_person
from tests.support.site import Site, clean_environment

FOLDER = Path(__file__).parent
ORIGIN = "https://docs.example.com"
FILES = {
    "README.md": "# Handbook\n\nHow we work.",
    "docs/keys.md": "---\ntype: Runbook\ntags: [ops]\nowner: {team: größe}\n---\n# Keys\nRotate. ![A](key.svg)",
    "docs/old.mdx": "---\ntype: Runbook\nstatus: deprecated\nsuperseded_by: keys.md\nstale_after: x\n---\n旧的",
    "docs/key.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
    "docs/api.yaml": "openapi: 3.1.0\npaths: {/keys: {get: {summary: List keys}}}",
    "docs/doors.rst": "Doors\n=====\n\n.. literalinclude:: ../src/door.py\n",
    "src/door.py": "def unlock(): ...",
    "docs/latin.md": b"caf\xe9",
}
CALLS = [
    ("list_repositories", {}),
    ("get_repository", {"repository": "acme/docs"}),
    *(("get_document", {"repository": "acme/docs", "path": path}) for path in ("docs/keys.md", "docs/old.mdx")),
    ("get_doc", {"path": "api-reference/endpoints/get-keys"}),
    ("get_doc", {"path": "acme/payroll/pay.md"}),
    ("search_documents", {"query": "rotate", "tag": "ops"}),
    ("list_docs", {}),
    ("get_doc", {"path": "acme/docs/docs/doors.rst"}),
    ("grep_docs", {"pattern": "def unlock"}),
    ("list_changes", {"since": "2000-01-01"}),
]
COMMANDS = ("user list", "group list", "repo grants acme/payroll", "workspace show", "rule list")


def fill(site):
    site.add(FILES, audience="public")
    site.add({"pay.md": "Salaries."}, "acme/payroll", audience="restricted")
    site.add({"a.md": "Blocked."}, "acme/blocked")
    site.block("acme/blocked")
    source = "https://git.example.com/acme/private"
    site.register("acme/private", source, ref="v1", credential=encrypt_token(site.settings, source, "git secret"))
    site.embed()
    site.switch("oauth")
    add_person(site, "admin@example.com", admin=True)
    gone, disabled_token = site.add_user("gone@example.com")
    with site.database.write() as connection:
        identities.admit(connection, Identity("https://login.example.com", "1", site.user.email, "", [], ["hr"]), ())
        oauth_clients.register_client(connection, "client", None, "An agent", [ORIGIN])
        client = oauth_clients.find_client(connection, "client")
        options = {"resource": site.settings.mcp_url, "redirect_uri": ORIGIN, "challenge": ""}
        opened = oauth_consents.open_consent(connection, site.user, client, **options)
        oauth_consents.store_secret(connection, opened, "refresh", "refresh secret")
    changes = ("repo grant acme/payroll --group hr", "rule add acme/pay* --group hr", "workspace set feedback on")
    for command in (*changes, f"user disable {gone.email}"):
        assert site.dmr(*command.split()).returncode == 0
    site.call("report_page", path="acme/docs/docs/keys.md", kind="outdated", note="The keys have changed.")
    return {
        "token": site.token,
        "disabledToken": disabled_token,
        "calls": [[tool, arguments, site.call(tool, **arguments)] for tool, arguments in CALLS],
        "commands": {command: site.dmr(*command.split()).stdout.split() for command in COMMANDS},
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="release-") as name:
        home = Path(name)
        home.chmod(0o755)
        with database_url(load_settings(clean_environment() | {"DMR_HOME": name})) as url:
            migrate(url)
            with closing(Site(url, home)) as site:
                site.configure(PUBLIC_URL=ORIGIN, LLM_PROVIDER="local")
                (FOLDER / f"{__version__}.json").write_text(json.dumps(fill(site), indent=1) + "\n")
                assert site.dmr("backup", FOLDER / f"{__version__}.dump").returncode == 0
