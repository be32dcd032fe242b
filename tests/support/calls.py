"""A call of every tool, and the check that ends each fault test."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.site import tool_call, wait_for

EVERY_CALL = {
    "list_repositories": {},
    "get_repository": {"repository": "acme/docs"},
    "search_documents": {"query": "confidential"},
    "get_document": {"repository": "acme/docs", "path": "docs/guide.md"},
    "get_okf_guidelines": {"repository": "acme/docs"},
    "validate_okf_document": {"content": "confidential", "repository": "acme/docs"},
    "search_docs": {"query": "Which guide is confidential?"},
    "get_doc": {"path": "acme/docs/docs/guide.md"},
    "list_docs": {},
    "grep_docs": {"pattern": "confidential"},
    "list_changes": {"since": "2000-01-01"},
}


def assert_nothing_leaked(site, server):
    """Sixteen calls fit at once, ten of them on a connection each, and no transaction stays open."""
    busy = (
        "SELECT pid FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name = 'dmr' AND state <> 'idle'"
    )
    wait_for(lambda: not site.sql(busy))
    user, _ = site.add_user(f"checker{len(site.sql('SELECT id FROM users'))}@example.com")
    tokens = [site.token, *(site.add_token(user) for _ in range(3))]
    with ThreadPoolExecutor(16) as pool:
        with site.locked("postings"):
            calls = [pool.submit(server.post, tool_call("search_documents", query="a"), token) for token in tokens * 4]
            wait_for(lambda: site.waiting_queries() == 10)
        assert [call.result().status_code for call in calls] == [200] * 16
