"""Parts of a result that several tools share."""

from dmr.catalog import URI_SCHEME, Hit
from dmr.pages.page import PageEntry, StoredPage


def locate(page: StoredPage | PageEntry | Hit) -> dict[str, str]:
    return {"path": f"{page.repository}/{page.path}", "uri": f"{URI_SCHEME}{page.repository}/{page.route}"}
