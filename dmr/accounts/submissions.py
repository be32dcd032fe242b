"""Remembers what each form that was sent gave, so that sending it again gives the same and does nothing more.

A result may hold a new token or a link. It is encrypted with the submission's name, which is not stored.
"""

import base64
import json
from dataclasses import dataclass
from typing import Any

from cryptography.fernet import Fernet

from dmr.accounts.secrets import hash_secret
from dmr.db.queries import Connection, execute, fetch_value

KEPT_HOURS = 12
# A submission that has no result after this long was lost with its process, and may be tried again.
ABANDONED_SECONDS = 150


@dataclass(frozen=True)
class Submission:
    # Secrets: one that the browser's cookie holds, and one that is made of the form.
    browser: str
    name: str

    @property
    def key(self) -> bytes:
        return hash_secret(f"key {self.browser} {self.name}")

    @property
    def cipher(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(hash_secret(f"cipher {self.browser} {self.name}")))


def claim(connection: Connection, submission: Submission) -> bool:
    """Whether this is the first time that it is sent.

    A result that does not last ends with the browser's next submission: after Block and Unblock, Block must block.
    """
    asked = {"key": submission.key, "browser": hash_secret(submission.browser)}
    execute(
        connection,
        """
        DELETE FROM submissions
        WHERE key IN (
            SELECT key
            FROM submissions
            WHERE created_at < now() - make_interval(hours => %(hours)s)
               OR (result IS NULL AND created_at < now() - make_interval(secs => %(seconds)s))
               OR (browser = %(browser)s AND NOT lasts AND key <> %(key)s)
            FOR UPDATE SKIP LOCKED
        )
        """,
        hours=KEPT_HOURS,
        seconds=ABANDONED_SECONDS,
        **asked,
    )
    query = "INSERT INTO submissions (key, browser) VALUES (%(key)s, %(browser)s) ON CONFLICT DO NOTHING"
    return bool(execute(connection, query, **asked))


def store_result(connection: Connection, submission: Submission, result: dict[str, Any], *, lasts: bool) -> None:
    query = "UPDATE submissions SET result = %(result)s, lasts = %(lasts)s WHERE key = %(key)s"
    sealed = submission.cipher.encrypt(json.dumps(result).encode())
    execute(connection, query, key=submission.key, result=sealed, lasts=lasts)


def find_result(connection: Connection, submission: Submission) -> dict[str, Any] | None:
    query = (
        "SELECT result FROM submissions WHERE key = %(key)s AND created_at > now() - make_interval(hours => %(hours)s)"
    )
    sealed = fetch_value(connection, query, key=submission.key, hours=KEPT_HOURS)
    return dict(json.loads(submission.cipher.decrypt(sealed))) if sealed else None


def forget(connection: Connection, submission: Submission) -> None:
    execute(connection, "DELETE FROM submissions WHERE key = %(key)s", key=submission.key)
