"""Finds every way to ask the app for something, and builds requests that aim each one at a repository.

Nothing here knows a tool, an argument or a route by name. Tools come from each MCP endpoint's tools/list, routes from
the URL map, and a route's query arguments from watching which ones its view reads.
"""

import itertools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

from flask import request, request_started
from werkzeug.datastructures import ImmutableMultiDict

from tests.support.site import rpc

# How many requests may be spent on finding one that works, for one tool or route.
MAX_TRIES = 1500
# A route that reads no content has no request that works, so it gets the likeliest few.
TRIES_WITHOUT_CONTENT = 6
# Query arguments have no schema to list their options.
QUERY_OPTIONS = ("meaning", "true", "2")
LISTINGS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
HANDSHAKE = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
_PLACEHOLDER = re.compile(r"<(?:(\w+)(?:\((.*?)\))?:)?(\w+)>")


@dataclass(frozen=True)
class Request:
    method: str
    address: str
    body: str | None = None
    # Sent with the bearer credential, as an agent would. Otherwise with the cookie, as a browser would.
    as_agent: bool = False


@dataclass(frozen=True)
class Caller:
    token: str | None = None
    cookie: str | None = None
    csrf_token: str | None = None

    def send(self, site, asked):
        if asked.as_agent:
            headers = {"Authorization": self.token and f"Bearer {self.token}", "Accept": "text/markdown, */*"}
        else:
            headers = {"Cookie": self.cookie, "X-CSRFToken": self.csrf_token}
        return site.http.open(
            asked.address,
            method=asked.method,
            data=asked.body,
            content_type=asked.body and "application/json",
            headers={name: value for name, value in headers.items() if value},
            buffered=True,
        )


@dataclass
class Subject:
    """One tool, prompt, resource or route."""

    name: str
    # The values to try for each (place, name) of an argument, likeliest first. None leaves the argument out.
    choices: dict
    # Gives the requests for one value of each argument: the usual form first, and then any other.
    build: Callable[[dict], list[Request]]

    def list_combinations(self):
        """The first choices, then those with one argument changed, then with two, and so on."""
        first = {key: values[0] for key, values in self.choices.items()}
        for count in range(len(first) + 1):
            changes = [
                dict(zip(keys, ranks, strict=True))
                for keys in itertools.combinations(first, count)
                for ranks in itertools.product(*(range(1, len(self.choices[key])) for key in keys))
            ]
            for ranks in sorted(changes, key=lambda ranks: sum(ranks.values())):
                yield first | {key: self.choices[key][rank] for key, rank in ranks.items()}

    def vary(self, arguments):
        """Every choice of every argument, one argument at a time."""
        return [arguments | {key: value} for key, values in self.choices.items() for value in values]


@dataclass(frozen=True)
class Probe:
    name: str
    # Whether one of the requests shows the marker to the insider.
    shows_marker: bool
    # Those that get an answer about either repository, or the likeliest where none does.
    requests: list[Request]
    # The same with each argument changed to each of its choices.
    variations: list[Request]


class Prober:
    def __init__(self, site, insider, marker, names, without_content):
        """`names` maps each way to name the hidden repository or a part of it to the same for a visible one."""
        self._site = site
        self._insider = insider
        self._marker = marker.lower()
        self._names = names
        self._without_content = without_content
        assert self._marker not in str(names).lower(), "An answer that repeats its request would show the marker."

    def list_probes(self, only=None):
        probes, endpoints = [], set()
        for rule in self._site.app.url_map.iter_rules():
            listed = rule.endpoint in self._without_content
            if not listed and (address := self._find_mcp_address(rule)) is not None:
                # A tool that another address offers too gets the requests that work, without all their variations.
                for each in self._list_mcp_subjects(rule, address):
                    if only in (None, each.name):
                        key = (rule.endpoint, each.name, *sorted(rule.arguments))
                        probes.append(self._probe(each, varied=key not in endpoints))
                        endpoints.add(key)
            elif only in (None, rule.endpoint):
                methods = (rule.methods or {"GET", "POST"}) - {"HEAD", "OPTIONS"}
                # The other methods of a listed route change things: they sign out, or revoke a token.
                probes += [self._probe_route(rule, each) for each in sorted(methods & {"GET"} if listed else methods)]
        return probes

    def _probe(self, subject, *, varied=True):
        """Find arguments that show the marker, and vary both them and their like for the visible repository."""
        hidden = None if subject.name in self._without_content else self._search(subject, self._has_marker)
        if hidden is None:
            tried = itertools.islice(subject.list_combinations(), TRIES_WITHOUT_CONTENT)
            return Probe(subject.name, False, [asked for each in tried for asked in subject.build(each)], [])
        starts = [hidden, self._make_visible(hidden)]
        # With every boolean on as well, for an argument that counts only then.
        booleans = {key: True for key, values in subject.choices.items() if any(each is True for each in values)}
        starts += [each | booleans for each in starts]
        whole, variations = list(starts), []
        if varied:
            variations = [each for start in starts for each in subject.vary(start)]
            # One route may serve a page, its Markdown and an image. Each gets all forms, and its visible like.
            for arguments in self._list_distinct(subject, subject.vary(hidden)):
                whole += [arguments, self._make_visible(arguments)]
        requests = dict.fromkeys(asked for each in whole for asked in subject.build(each))
        further = dict.fromkeys(subject.build(each)[0] for each in variations)
        return Probe(subject.name, True, list(requests), [asked for asked in further if asked not in requests])

    def _has_marker(self, answer):
        return self._marker.encode() in answer.data.lower()

    def _list_distinct(self, subject, tried):
        """One set of arguments for each different answer that shows the marker. Lengths tell them apart."""
        answers = [(self._insider.send(self._site, subject.build(each)[0]), each) for each in tried]
        return {len(answer.data): each for answer, each in answers if self._has_marker(answer)}.values()

    def _search(self, subject, works):
        for arguments in itertools.islice(subject.list_combinations(), MAX_TRIES):
            if works(self._insider.send(self._site, subject.build(arguments)[0])):
                return arguments
        return None

    def _make_visible(self, value):
        if isinstance(value, dict):
            return {key: self._make_visible(each) for key, each in value.items()}
        return list(map(self._make_visible, value)) if isinstance(value, list) else self._names.get(value, value)

    def _probe_route(self, rule, method):
        """A view may read one query argument only when another is given, so this repeats until none is new."""

        def build(arguments):
            query = urlencode(_given(arguments, "query"))
            asked = Request(method, _fill(rule, arguments) + (f"?{query}" if query else ""))
            return [asked, replace(asked, as_agent=True)]

        subject = Subject(rule.endpoint, self._list_placeholders(rule), build)
        read = set()

        def watch(app):
            if request.endpoint == rule.endpoint:
                request.args = _watched(request.args, read)

        with request_started.connected_to(watch, self._site.app):
            while True:
                probe = self._probe(subject)
                if rule.endpoint in self._without_content:
                    return probe
                if not (new := {("query", name) for name in read} - subject.choices.keys()):
                    return probe
                subject.choices |= {key: [None, *self._names, *QUERY_OPTIONS] for key in sorted(new)}

    def _list_placeholders(self, rule):
        choices = {}
        for converter, options, name in _PLACEHOLDER.findall(rule.rule):
            takes_slashes = not rule.map.converters[converter or "default"].part_isolating
            segments = [each for each in self._names if "\n" not in each and (takes_slashes or "/" not in each)]
            choices["path", name] = {"any": re.findall(r"[\w.-]+", options), "int": ["1", "2"]}.get(converter, segments)
        return choices

    def _find_mcp_address(self, rule):
        """Values of the rule's placeholders with which it answers tools/list. None when it is no MCP endpoint."""
        if rule.methods and "POST" not in rule.methods:
            return None
        subject = Subject("", self._list_placeholders(rule), lambda given: [_post(rule, given, rpc("tools/list"))])
        return self._search(subject, lambda answer: answer.is_json and "result" in answer.json)

    def _list_mcp_subjects(self, rule, address):
        placeholders = {
            key: list(dict.fromkeys([address[key], *values])) for key, values in self._list_placeholders(rule).items()
        }

        def ask(method):
            return self._insider.send(self._site, _post(rule, address, rpc(method))).json.get("result", {})

        def subject(name, choices, *bodies):
            def build(arguments):
                return [_post(rule, arguments, body(_given(arguments, "body"))) for body in bodies]

            return Subject(name, placeholders | {("body", key): values for key, values in choices.items()}, build)

        def call(method, name):
            return lambda given: rpc(method, {"name": name, "arguments": given})

        def call_plainly(name):
            return lambda given: {"tool": name, "params": given}

        def read(template):
            return lambda given: rpc("resources/read", {"uri": re.sub(r"{\W?(\w+)}", lambda m: given[m[1]], template)})

        def describe(arguments):
            bodies = [rpc("initialize", HANDSHAKE), *map(rpc, LISTINGS)]
            discovery = Request("GET", _fill(rule, arguments), as_agent=True)
            return [discovery, *(_post(rule, arguments, body) for body in bodies)]

        yield Subject("MCP listings", placeholders, describe)
        for tool in ask("tools/list")["tools"]:
            name, schema = tool["name"], tool["inputSchema"]
            choices = {
                key: ([] if key in schema.get("required", ()) else [None]) + self._list_values(each)
                for key, each in schema.get("properties", {}).items()
            }
            yield subject(name, choices, call("tools/call", name), call_plainly(name))
        for prompt in ask("prompts/list").get("prompts", ()):
            choices = {each["name"]: list(self._names) for each in prompt.get("arguments", ())}
            yield subject(prompt["name"], choices, call("prompts/get", prompt["name"]))
        uris = [each["uri"] for each in ask("resources/list").get("resources", ())]
        uris += [each["uriTemplate"] for each in ask("resources/templates/list").get("resourceTemplates", ())]
        for uri in uris:
            yield subject(uri, {key: list(self._names) for key in re.findall(r"{\W?(\w+)}", uri)}, read(uri))

    def _list_values(self, schema):
        match schema:
            case {"enum": options}:
                return list(options)
            case {"anyOf": options} | {"oneOf": options}:
                return [value for option in options for value in self._list_values(option)]
            case {"type": list(kinds)}:
                return [value for kind in kinds for value in self._list_values(schema | {"type": kind})]
            case {"type": "string"}:
                return list(self._names)
            case {"type": "boolean"}:
                return [False, True]
            case {"type": "integer" | "number"}:
                return [0, 1, 2]
            case {"type": "array", "items": items}:
                return [[value] for value in self._list_values(items)]
            case {"type": "null"}:
                return []
        raise AssertionError(f"Add values for this kind of argument: {schema}")


def _given(arguments, place):
    return {name: value for (where, name), value in arguments.items() if where == place and value is not None}


def _fill(rule, arguments):
    return _PLACEHOLDER.sub(lambda placeholder: quote(arguments["path", placeholder[3]]), rule.rule)


def _post(rule, arguments, body):
    return Request("POST", _fill(rule, arguments), json.dumps(body), as_agent=True)


def _watched(query, read):
    """The same query arguments, which add each name that is looked up to `read`."""

    class Watched(ImmutableMultiDict):
        def __getitem__(self, name):
            read.add(name)
            return super().__getitem__(name)

        def __contains__(self, name):
            read.add(name)
            return super().__contains__(name)

        def getlist(self, name, type=None):
            read.add(name)
            return super().getlist(name, type)

    return Watched(query)
