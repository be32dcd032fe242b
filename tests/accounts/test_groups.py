import pytest

from dmr.accounts import groups
from dmr.foundation.errors import NotFound


def list_groups(site):
    with site.database.read() as connection:
        return {group.name: group.members for group in groups.list_groups(connection)}


def test_names_that_differ_by_case_or_spacing_are_one_group(site):
    site.do(groups.add_group, "Équipe\u00a0Finance")
    site.do(groups.follow_provider, site.user, ["équipe\u2003finance\u200b"])
    assert list_groups(site) == {"Équipe Finance": [site.user.email]}


def test_groups_that_already_differ_only_by_case_stay_apart(site):
    site.sql("INSERT INTO groups (name) VALUES ('Finance'), ('finance')")
    site.do(groups.follow_provider, site.user, ["finance"])
    assert list_groups(site) == {"Finance": [], "finance": [site.user.email]}
    with pytest.raises(NotFound, match="Finance or finance"):
        site.do(groups.remove_group, "FINANCE")
