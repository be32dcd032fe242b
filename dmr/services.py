"""What one process shares between its requests or its threads."""

from dataclasses import dataclass

from dmr.db.pool import Database
from dmr.foundation.sandbox import Sandbox
from dmr.foundation.settings import Settings
from dmr.search.embedder import Embedder
from dmr.usage.counting import UsageCounter


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    embedder: Embedder
    sandbox: Sandbox
    usage: UsageCounter
