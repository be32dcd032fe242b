"""Client ID metadata documents: an OAuth client whose id is the https URL of a JSON document about it.

We would be fetching a stranger's URL, so only the hosts that an administrator lists are asked.
"""

import json
import re
from typing import Any

import requests

from dmr.accounts.oauth_clients import register_client
from dmr.db.pool import Database
from dmr.foundation.errors import InvalidArgument
from dmr.foundation.settings import Settings
from dmr.foundation.threads import deadline

MAX_DOCUMENT_BYTES = 16_384
FETCH_SECONDS = 5

_URL = re.compile(r"https://([^/]+)(?:/(?!\.\.?(?:/|$))[\w.~%-]*)+", re.ASCII)


def is_document_url(settings: Settings, client_id: str) -> bool:
    url = _URL.fullmatch(client_id) if len(client_id) <= 500 else None
    return url is not None and url[1].lower() in settings.oauth_client_hosts


def register_from_document(database: Database, url: str) -> None:
    """Raises InvalidArgument with the cause. No connection is held while the host answers."""
    document = _fetch(url)
    if not isinstance(document, dict) or document.get("client_id") != url:
        raise InvalidArgument("The client's metadata document does not repeat its own address as client_id.")
    methods = document.get("token_endpoint_auth_methods_supported")
    is_public = document.get("token_endpoint_auth_method", "none") == "none"
    if "client_secret" in document or not (is_public or (isinstance(methods, list) and "none" in methods)):
        raise InvalidArgument("The client's metadata document must allow the token_endpoint_auth_method none.")
    name, uris = document.get("client_name", ""), document.get("redirect_uris")
    if not (isinstance(name, str) and isinstance(uris, list) and all(isinstance(uri, str) for uri in uris)):
        raise InvalidArgument("The client's metadata document needs a client_name and a list of redirect_uris.")
    with database.write() as connection:
        register_client(connection, url, None, name, uris)


def _fetch(url: str) -> Any:
    silence = InvalidArgument(f"The client's metadata document did not arrive in {FETCH_SECONDS} seconds.")
    try:
        with (
            deadline(FETCH_SECONDS, silence),
            requests.get(url, timeout=FETCH_SECONDS, allow_redirects=False, stream=True) as answer,
        ):
            if answer.status_code != 200:
                raise InvalidArgument(f"The client's metadata document answered HTTP {answer.status_code}.")
            body = b""
            for chunk in answer.iter_content(4096):
                if len(body := body + chunk) > MAX_DOCUMENT_BYTES:
                    raise InvalidArgument(f"The client's metadata document is over {MAX_DOCUMENT_BYTES:,} bytes.")
        return json.loads(body)
    except requests.RequestException as error:
        raise InvalidArgument(f"The client's metadata document cannot be fetched ({type(error).__name__}).") from error
    except (ValueError, RecursionError) as error:
        raise InvalidArgument("The client's metadata document is not JSON.") from error
