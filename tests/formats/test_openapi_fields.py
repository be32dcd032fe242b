"""What the specifications let a description say is on its page."""

import pytest

from dmr.formats.openapi.operations import read_operations

OTHER = b"get: {summary: Shared, responses: {200: {description: Fine.}}}"


def convert(text, version="openapi: 3.2.0"):
    return read_operations("a.yaml", f"{version}\n{text}", lambda path: OTHER, expected=False).pages


def page(operation, root="", version="openapi: 3.2.0"):
    [text] = convert(f"paths: {{/a: {{post: {{{operation}}}}}}}\n{root}", version).values()
    return text


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ("{minimum: 0, exclusiveMinimum: true}", "ExclusiveMinimum: `0`."),
        ("{maximum: 9, exclusiveMaximum: false}", ": Maximum: `9`."),
        ("{exclusiveMinimum: 0, exclusiveMaximum: 1}", "ExclusiveMinimum: `0`. ExclusiveMaximum: `1`."),
        ("{type: array, minItems: 1, items: {minimum: 2}}", "MinItems: `1`. Minimum of each item: `2`."),
        (
            "{allOf: [{properties: {a: {type: string, description: One.}}},"
            " {properties: {a: {maxLength: 3}}, required: [a]}]}",
            "- `a` (string, required): One. MaxLength: `3`.",
        ),
        (
            "{oneOf: [{}], discriminator: {propertyName: kind, mapping: {cat: '#/x/Cat'}}}",
            "Exactly one of the options. Discriminator: `kind` (`cat` for `Cat`).",
        ),
        ("{$ref: '#/components/schemas/Name', maxLength: 5}", "(Name string): MaxLength: `5`."),
        ("{allOf: [{$ref: '#/components/schemas/Name'}, {readOnly: true}]}", "(Name string, readOnly)"),
        ("{additionalProperties: false, default: null}", "Default: `null`. No other keys."),
        ("{prefixItems: [{type: number}], not: {const: 1}}", "- Must not match: Const: `1`.\n  - Item 1 (number)"),
        ("{patternProperties: {'^x': {type: string}}}", "- Keys that match `^x` (string)"),
    ],
)
def test_a_schema_is_stated_whole(schema, expected):
    body = f"requestBody: {{content: {{a/b: {{schema: {schema}}}}}}}"
    assert expected in page(body, "components: {schemas: {Name: {type: string}}}")


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("", "`o` (oauth2; clientCredentials tokenUrl `/t`) with the scopes `read`, `write` and `k`, or none"),
        ("security: []", "- Authentication: none"),
        (
            "parameters: [{name: f, in: query, style: deepObject, explode: true}]",
            "Style: `deepObject`. Explode: `true`.",
        ),
        ("servers: [{url: '/{v}', variables: {v: {default: v1}}}]", "`/{v}` (`v` is `v1` by default)"),
        (
            "callbacks: {done: {'{$url}': {put: {responses: {204: {description: Taken.}}}}}}",
            "## Callback done\n\n`PUT {$url}`\n\n### Responses\n\n#### 204\n\nTaken.",
        ),
        ("responses: {200: {content: {a/b: {itemSchema: {type: string}}}}}", "- Each item (string)"),
        ("responses: {200: {links: {next: {operationId: more}}}}", "- Link `next` to `more`."),
        ("requestBody: {content: {a/b: {examples: {x: {dataValue: 7}}}}}", '```json title="x"\n7\n```'),
    ],
)
def test_an_operation_is_stated_whole(operation, expected):
    root = """security: [{o: [read, write], k: []}, {}]
components: {securitySchemes: {o: {type: oauth2, flows: {clientCredentials: {tokenUrl: /t}}}}}"""
    assert expected in page(operation, root)


def test_newer_methods_and_what_stands_beside_a_paths_reference_are_pages():
    pages = convert("""
paths:
  /a: {query: {}, additionalOperations: {COPY: {}}}
  /b: {$ref: other.yaml, parameters: [{$ref: '#/components/parameters/P'}], delete: {}}
components: {parameters: {P: {name: force, in: query}}}""")
    assert [name.partition("/")[2] for name in pages] == ["get-b", "delete-b", "query-a", "copy-a"]
    assert "`force`" in pages["endpoints/get-b"]


def test_swagger_2_says_the_same_in_other_places():
    operation = """
      consumes: [text/xml],
      parameters: [
        {name: pet, in: body, required: true, schema: {$ref: '#/definitions/Pet'}},
        {name: tags, in: formData, type: array, items: {type: string}, collectionFormat: pipes}],
      responses: {200: {schema: {type: string}, headers: {Left: {type: integer}}, examples: {a/b: {id: 1}}}}"""
    root = """host: a.example
basePath: /v1
schemes: [https]
produces: [a/b]
security: [{key: []}]
securityDefinitions: {key: {type: basic}}
definitions: {Pet: {discriminator: kind, properties: {kind: {type: string}}}}"""
    lines = page(operation, root, "swagger: '2.0'").split("\n")
    assert {
        "- Server: `https://a.example/v1`",
        "- Authentication: `key` (basic)",
        "## Form parameters",
        "- `tags` (array of string): CollectionFormat: `pipes`.",
        "- `text/xml` (Pet): Discriminator: `kind`.",
        "- Header `Left` (integer)",
        "- `a/b` (string)",
        '  "id": 1',
    } <= set(lines)
