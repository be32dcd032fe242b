"""What the worker prunes."""

from dmr.usage.retention import QUESTION_DAYS, REMOVAL_DAYS, USAGE_DAYS, prune
from tests.support.processes import Worker
from tests.support.site import wait_for

TODAY = "(now() AT TIME ZONE 'UTC')::date"


def test_each_kind_goes_after_its_period_and_the_audit_trail_only_once_one_is_set(site):
    site.add(dict.fromkeys(("a.md", "b.md", "c.md"), "# Page"))
    site.edit({"a.md": None, "b.md": None})
    site.sql(f"UPDATE removed_pages SET removed_at = now() - interval '{REMOVAL_DAYS} days 1 hour' WHERE path = 'a.md'")
    site.sql("UPDATE audit_events SET at = now() - interval '10 years'")
    counts = {
        "usage_calls": ("'get_doc', 'a', 1", USAGE_DAYS),
        "usage_pages": (f"{site.repository().id}, 'c.md', 1", USAGE_DAYS),
        "usage_people": ("1", USAGE_DAYS),
        "usage_questions": ("'why', 1", QUESTION_DAYS),
        "usage_searches": ("true, 1", USAGE_DAYS),
    }
    for table, (values, days) in counts.items():
        site.sql(f"INSERT INTO {table} VALUES ({TODAY} - {days}, {values}), ({TODAY} - {days} + 1, {values})")
    with Worker(site) as worker:
        [pruned] = wait_for(lambda: worker.events("records.pruned"))
    assert pruned["deleted"] == dict.fromkeys([*counts, "removed_pages"], 1)

    assert site.dmr("workspace", "set", "audit-days", "365").returncode == 0
    with site.database.write() as connection:
        assert prune(connection).keys() == {"audit_events"}
    assert site.sql("SELECT action, target FROM audit_events") == [("workspace.changed", "audit-days")]
