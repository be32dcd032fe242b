import random

from dmr.pages.dialects.blocks import MAX_MARGIN, to_commonmark
from tests.support.fuzzing import check_case, make_case


def test_no_seeded_case_crashes_a_parser():
    chance = random.Random(1)
    for _ in range(1500):
        check_case(make_case(chance))


def test_a_deeply_indented_box_does_not_multiply_the_page():
    text = " " * 30_000 + ":::note\n" + "x\n" * 9000
    assert len(to_commonmark(text, "mdx").text) < len(text) * MAX_MARGIN
