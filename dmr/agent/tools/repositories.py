"""list_repositories and get_repository."""

from typing import Any

from dmr.agent.arguments import Arguments, Clamped, repository_argument
from dmr.agent.tool import Call, Result, Tool, format_time
from dmr.catalog import Repository

MAX_REPOSITORIES = 200
MAX_OUTLINE_ENTRIES = 300


def list_repositories(call: Call) -> Result:
    with call.read() as reader:
        found = reader.list_repositories(limit=MAX_REPOSITORIES + 1)
    listed = [_describe(call, repository) for repository in found[:MAX_REPOSITORIES]]
    truncated = len(found) > MAX_REPOSITORIES
    guidance = f"{len(listed)} repositories." + (" There are more, and a search covers them all." if truncated else "")
    return Result({"repositories": listed, "truncated": truncated}, guidance)


class GetRepositoryArguments(Arguments):
    repository = repository_argument(required=True)
    outline_limit = Clamped("How many documents to list, 1 to 300.", default=100, most=MAX_OUTLINE_ENTRIES)


def get_repository(call: Call, *, repository: str, outline_limit: int) -> Result:
    with call.read() as reader:
        found = reader.get_repository(repository)
        entries = reader.list_entries(found, limit=outline_limit)
        vocabulary = reader.get_vocabulary(found)
    data = _describe(call, found) | {
        "githubUrl": found.github_url(),
        "outline": [
            {
                "path": each.path,
                "title": each.title,
                "type": each.type,
                "status": each.status,
                "reserved": each.reserved,
            }
            for each in entries
        ],
        "outlineTruncated": found.documents > len(entries),
        "vocabulary": {
            field: [{"value": value, "count": count} for value, count in counts.items()]
            for field, counts in vars(vocabulary).items()
        },
    }
    return Result(data, f"The outline lists {len(entries)} of {found.documents} documents. get_document reads one.")


def _describe(call: Call, repository: Repository) -> dict[str, Any]:
    owner, _, name = repository.name.partition("/")
    return {
        "repository": repository.name,
        "owner": owner,
        "name": name,
        "description": repository.description,
        "isOkf": repository.is_okf,
        "okfVersion": repository.okf_version,
        "documents": repository.documents,
        "docsFolder": repository.docs_folder,
        "lastSyncedAt": format_time(repository.synced_at),
        "url": call.url(repository.name),
        "commit": repository.commit,
    }


LIST_REPOSITORIES = Tool(
    "list_repositories",
    "List repositories",
    "Lists the repositories whose documentation you may read, with the owner/name that other tools take."
    " To answer a question, call search_docs directly: it covers them all.",
    Arguments,
    list_repositories,
)
GET_REPOSITORY = Tool(
    "get_repository",
    "Describe a repository",
    "Gives one repository's outline and the types, tags and statuses in use. Pick it to see how the"
    " documentation is arranged, or to learn the filter values for search_documents.",
    GetRepositoryArguments,
    get_repository,
)
