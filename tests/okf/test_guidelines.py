import pytest

from dmr.okf.bundle import Vocabulary
from dmr.okf.guidelines import MAX_LISTED_VALUES, draft_guidelines


def test_a_repository_with_no_types_is_offered_some():
    draft = draft_guidelines(Vocabulary(), {})
    assert "## Types to start with" in draft and "in use" not in draft and "## Folders" not in draft


def test_values_in_use_are_listed_with_their_counts():
    draft = draft_guidelines(Vocabulary(types={"Runbook": 3, "Guide": 1}), {"ops": 4})
    assert draft.endswith("## Types in use\n\n- `Runbook` (3)\n- `Guide` (1)\n\n## Folders\n\n- `ops` (4)\n")


@pytest.mark.parametrize("over", [0, 1])
def test_a_list_stops_at_the_limit(over):
    tags = {f"tag{number}": 1 for number in range(MAX_LISTED_VALUES + over)}
    assert draft_guidelines(Vocabulary(tags=tags), {}).count("- `tag") == MAX_LISTED_VALUES


@pytest.mark.parametrize(
    ("value", "code"),
    [("a\n# b", "`a # b`"), ("a`b", "`` a`b ``"), ("``[x](y)", "``` ``[x](y) ```"), ("", "`  `")],
)
def test_no_value_breaks_out_of_its_code_span(value, code):
    assert f"\n- {code} (1)\n" in draft_guidelines(Vocabulary(tags={value: 1}), {})
