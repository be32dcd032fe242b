"""One Markdown page for each operation of an OpenAPI 3.0 or 3.1 description."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from dmr.formats.conversion import Conversion, SourceFile
from dmr.formats.openapi.description import Description, Node, parse
from dmr.formats.openapi.schemas import SchemaWriter, code, one_line, write_json
from dmr.foundation.errors import InvalidArgument
from dmr.pages.files import ReadFile
from dmr.pages.parsing import draft_markdown
from dmr.pages.yaml_values import storable

MAX_OPERATIONS = 10_000
MAX_CHARACTERS = 20_000_000
MAX_EXAMPLE_CHARACTERS = 3000
# How deep fields are listed: the first of these at which they all fit on the page.
_DEPTHS = (10, 4, 2, 1)
_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_VERSION_LINE = re.compile(r"""(?:^ *['"]?|[{,]\s*+['"]?)(?:openapi|swagger)['"]?\s*+:\s*+['"]?\d""", re.MULTILINE)
_MARKUP = re.compile(r"[\\`*_\[\]<>#&{}~]")


@dataclass(frozen=True)
class Operations:
    # Markdown by `tag/operation`.
    pages: dict[str, str]
    problem: str | None = None


def convert(file: SourceFile) -> Conversion:
    """The pages stand below the file's own path, where no other page can."""
    found = read_operations(file.path, file.text, file.files.read, expected=file.had_pages)
    drafts = [draft_markdown(f"{file.path}/{name}.md", text) for name, text in found.pages.items()]
    return Conversion(drafts, [found.problem] if found.problem else [])


def read_operations(path: str, text: str, read: ReadFile, *, expected: bool) -> Operations:
    """No pages for a file that is something else, unless one is `expected`. Raises InvalidArgument if broken."""
    if not (expected or _VERSION_LINE.search(text)):
        return Operations({})
    description = Description(path, parse(path, text), read)
    root = description.root
    if not (expected or root.text("swagger") or root.text("openapi")):
        return Operations({})
    if not root.text("openapi").startswith(("3.0", "3.1")):
        raise InvalidArgument("Only OpenAPI 3.0 and 3.1 are read, and it declares neither.")
    if not isinstance(root.raw("paths"), dict | None):
        raise InvalidArgument("Its `paths` is not a mapping.")
    pages: dict[str, str] = {}
    repeats: dict[str, int] = {}
    characters = 0
    for operation in list_operations(root):
        name = base = f"{_slug(operation.tags[0] if operation.tags else 'Endpoints')}/{_slug(operation.identifier)}"
        while name in pages:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base}-{repeats[base]}"
        pages[name] = storable(operation.write())
        characters += len(pages[name])
        if len(pages) > MAX_OPERATIONS or characters > MAX_CHARACTERS:
            raise InvalidArgument(f"It gives more than {MAX_OPERATIONS:,} pages or {MAX_CHARACTERS:,} characters.")
    if not pages and expected and root.raw("paths") is None:
        raise InvalidArgument("It has no `paths`.")
    reasons = " or ".join(sorted(description.unfollowed))
    return Operations(pages, f"A $ref that {reasons} was not followed." if reasons else None)


@dataclass(frozen=True)
class Operation:
    root: Node
    item: Node
    node: Node
    # Such as GET /pets.
    request: str

    @property
    def tags(self) -> list[str]:
        return [one_line(str(tag.value)) for tag in self.node["tags"].members() if type(tag.value) in (str, int)]

    @property
    def identifier(self) -> str:
        return self.node.text("operationId") or self.request

    def write(self, *, with_title: bool = True) -> str:
        for depth in _DEPTHS:
            schemas = SchemaWriter(depth)
            blocks = [*self._introduce(), *self._parameters(schemas), *self._body(schemas), *self._responses(schemas)]
            if not schemas.overflowed:
                break
        return "\n\n".join(filter(None, blocks[not with_title :])) + "\n"

    def _introduce(self) -> Iterator[str]:
        node, root = self.node, self.root
        yield f"# {_plain(node.text('summary') or self.request)}"
        yield code(self.request) + (" **Deprecated.**" if node.raw("deprecated") is True else "")
        yield node.text("description") or self.item.text("description")
        servers = node["servers"] or self.item["servers"] or root["servers"]
        security = root["security"] if node.raw("security") is None else node["security"]
        facts = {
            "API": [_plain(root["info"].text("title"))],
            "Operation": [node.text("operationId") and code(node.text("operationId"))],
            "Tags": list(map(_plain, self.tags)),
            "Server": [code(server.text("url")) for server in servers.members()],
            "Authentication": [self._scheme(name) for each in security.members() for name, _ in each.items()],
        }
        yield "\n".join(f"- {label}: {', '.join(values)}" for label, values in facts.items() if any(values))

    def _scheme(self, name: str) -> str:
        scheme = self.root["components"]["securitySchemes"][name]
        details = " ".join(filter(None, map(scheme.text, ("type", "scheme", "in", "name"))))
        return code(name) + (f" ({_plain(details)})" if details else "")

    def _parameters(self, schemas: SchemaWriter) -> Iterator[str]:
        listed = (*self.item["parameters"].members(), *self.node["parameters"].members())
        by_place: dict[str, list[str]] = {}
        for (place, name), parameter in {(each.text("in"), each.text("name")): each for each in listed}.items():
            if name:
                by_place.setdefault(place, []).extend(_write_value(schemas, name, parameter))
        for place, lines in by_place.items():
            yield from (f"## {_plain(f'{place} parameters'.strip().capitalize())}", "\n".join(lines))

    def _body(self, schemas: SchemaWriter) -> Iterator[str]:
        if body := self.node["requestBody"]:
            yield from ("## Request body", "Required." * (body.raw("required") is True), body.text("description"))
            yield from _write_content(schemas, body)

    def _responses(self, schemas: SchemaWriter) -> Iterator[str]:
        if self.node["responses"]:
            yield "## Responses"
        for status, response in self.node["responses"].items():
            if not status.startswith("x-"):
                yield from (f"### {_plain(status)}", response.text("description"))
                for name, header in response["headers"].items():
                    yield "\n".join(_write_value(schemas, name, header, "Header "))
                yield from _write_content(schemas, response)


def list_operations(root: Node) -> Iterator[Operation]:
    for group, note in (("paths", ""), ("webhooks", " (webhook)")):
        for address, item in root[group].items():
            for method in _METHODS:
                if isinstance(item.raw(method), dict) and not address.startswith("x-"):
                    yield Operation(root, item, item[method], f"{method.upper()} {address}{note}")


def _write_value(schemas: SchemaWriter, name: str, value: Node, prefix: str = "") -> list[str]:
    """A parameter or a header."""
    schema = next((media["schema"] for _, media in value["content"].items()), value["schema"])
    about = ("Deprecated. " if value.raw("deprecated") is True else "") + value.text("description")
    if value.raw("example") is not None:
        about += f" Example: {code(write_json(value, value.raw('example')))}."
    return schemas.write(prefix + code(name), schema, required=value.raw("required") is True, about=about)


def _write_content(schemas: SchemaWriter, holder: Node) -> Iterator[str]:
    for kind, media in holder["content"].items():
        yield "\n".join(schemas.write(code(kind), media["schema"]))
        example = next((each.raw("value") for _, each in media["examples"].items()), media.raw("example"))
        if example is not None and len(text := write_json(media, example, indent=2)) <= MAX_EXAMPLE_CHARACTERS:
            yield f"```json\n{text}\n```"


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", storable(text[:200]).lower())[:80].strip("-") or "item"
