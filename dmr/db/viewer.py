"""Who is reading. The SQL function `visible_repositories` decides what each viewer may see."""

from dataclasses import dataclass
from typing import Final, Literal


@dataclass(frozen=True)
class Viewer:
    kind: Literal["anonymous", "shared key", "user"]
    # What `visible_repositories` is called with: a user's id, 0 for the shared key, or None.
    id: int | None

    @classmethod
    def user(cls, user_id: int) -> "Viewer":
        return cls("user", user_id)

    @property
    def is_user(self) -> bool:
        return self.kind == "user"


ANONYMOUS: Final = Viewer("anonymous", None)
# The holder of DOCS_API_KEY, who sees what every member sees and has no grants.
SHARED_KEY: Final = Viewer("shared key", 0)
