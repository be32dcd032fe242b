from pathlib import Path

import pytest

from dmr.foundation.errors import InvalidArgument
from dmr.foundation.settings import get_secret_key, is_confidential, load_settings, origin_of


@pytest.mark.parametrize(
    ("environment", "attribute", "value"),
    [
        ({}, "mcp_url", "http://127.0.0.1:8000/api/mcp"),
        ({"PORT": " 65535 "}, "port", 65535),
        ({"PORT": "  "}, "port", 8000),
        ({"PUBLIC_URL": "https://Docs.Example.com:443/"}, "origin", "https://docs.example.com"),
        ({"LOG_LEVEL": "debug"}, "log_level", "DEBUG"),
        ({"LLM_PROVIDER": "OpenAI"}, "llm_provider", "openai"),
        ({"DMR_GIT_HOSTS": "A.example, ,b.example:8443,"}, "git_hosts", ("a.example", "b.example:8443")),
        ({"DMR_HOME": "data"}, "home", Path.cwd() / "data"),
        ({"WEB_CONCURRENCY": "8"}, "web_processes", 3),
        ({"WEB_CONCURRENCY": "8", "DMR_WEB_CONNECTIONS": "2"}, "web_processes", 1),
    ],
)
def test_a_setting_is_read(environment, attribute, value):
    assert getattr(load_settings(environment), attribute) == value


@pytest.mark.parametrize(
    ("environment", "named"),
    [
        ({"PORT": "0"}, ["PORT"]),
        ({"PORT": "65536", "LOG_LEVEL": "loud"}, ["LOG_LEVEL", "PORT"]),
        ({"PUBLIC_URL": "https://example.com/docs"}, ["PUBLIC_URL"]),
        ({"PUBLIC_URL": "https://example.com:99999"}, ["PUBLIC_URL"]),
        ({"DATABASE_URL": "mysql://user:hunter2@example.com"}, ["DATABASE_URL"]),
        ({"DMR_GITHUB_API_URL": "http://example.com"}, ["DMR_GITHUB_API_URL"]),
        ({"DMR_GITHUB_APP_ID": "12"}, ["DMR_GITHUB_INSTALLATION_ID", "DMR_GITHUB_PRIVATE_KEY"]),
        ({"DMR_PASSWORDS": "false"}, ["DMR_PASSWORDS"]),
        ({"DYNO": "web.1"}, ["PUBLIC_URL", "SECRET_KEY"]),
    ],
)
def test_one_message_names_every_bad_setting_and_quotes_none(environment, named):
    with pytest.raises(InvalidArgument) as refusal:
        load_settings(environment)
    message = str(refusal.value)
    assert [word[:-1] for word in message.split() if word.endswith(":") and word.isupper()] == named
    assert not any(value in message for value in environment.values())


@pytest.mark.parametrize(
    ("url", "origin", "confidential"),
    [
        ("https://user@Example.com:443/a?b", "https://example.com", True),
        ("http://example.com:443", "http://example.com:443", False),
        ("http://[::1]:8000/a", "http://[::1]:8000", True),
        ("http://localhost:80", "http://localhost", True),
        ("http://localhost.example.com", "http://localhost.example.com", False),
    ],
)
def test_a_urls_origin_and_whether_it_may_carry_a_credential(url, origin, confidential):
    assert (origin_of(url), is_confidential(url)) == (origin, confidential)


def test_a_secret_key_is_made_once_unless_it_is_given(tmp_path):
    home = {"DMR_HOME": str(tmp_path / "home")}
    made = get_secret_key(load_settings(home))
    assert len(made) >= 32 and get_secret_key(load_settings(home)) == made
    assert get_secret_key(load_settings(home | {"SECRET_KEY": "given"})) == "given"
