"""The tool registry. To add a tool, write its schema and its function, and list it here."""

from dmr.agent.tools.get_doc import GET_DOC
from dmr.agent.tools.get_document import GET_DOCUMENT
from dmr.agent.tools.grep_docs import GREP_DOCS
from dmr.agent.tools.list_changes import LIST_CHANGES
from dmr.agent.tools.list_docs import LIST_DOCS
from dmr.agent.tools.okf import GET_OKF_GUIDELINES, VALIDATE_OKF_DOCUMENT
from dmr.agent.tools.repositories import GET_REPOSITORY, LIST_REPOSITORIES
from dmr.agent.tools.search_docs import SEARCH_DOCS
from dmr.agent.tools.search_documents import SEARCH_DOCUMENTS

TOOLS = {
    tool.name: tool
    for tool in (
        LIST_REPOSITORIES,
        GET_REPOSITORY,
        SEARCH_DOCUMENTS,
        GET_DOCUMENT,
        GET_OKF_GUIDELINES,
        VALIDATE_OKF_DOCUMENT,
        SEARCH_DOCS,
        GET_DOC,
        LIST_DOCS,
        GREP_DOCS,
        LIST_CHANGES,
    )
}
