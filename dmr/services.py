"""What one process shares between its requests or its threads."""

from dataclasses import dataclass

from dmr.db.pool import Database
from dmr.search.embedder import Embedder
from dmr.settings import Settings


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    embedder: Embedder
