"""The Reader. Its methods are in one module for each thing that is read."""

from dmr.catalog.changes import ChangeReads
from dmr.catalog.folders import FolderReads
from dmr.catalog.grepping import GreppingReads
from dmr.catalog.html import HtmlReads
from dmr.catalog.listing import ListingReads
from dmr.catalog.naming import NamedPageReads
from dmr.catalog.navigation import NavigationReads
from dmr.catalog.searching import SearchReads


class Reader(
    NamedPageReads, FolderReads, NavigationReads, HtmlReads, ListingReads, ChangeReads, GreppingReads, SearchReads
):
    """`Reader(connection, viewer)` reads what that viewer may see. What is hidden is exactly like what is absent."""
