"""Who is reading: the argument of the SQL function `visible_repositories`."""

from typing import Final, TypeAlias

# A user's id, or one of the two below.
Viewer: TypeAlias = int | None

# The holder of DOCS_API_KEY, who sees what every member sees and has no grants.
SHARED: Final = 0
ANONYMOUS: Final = None
