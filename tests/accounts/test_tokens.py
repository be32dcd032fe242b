import hashlib
import re
from concurrent.futures import ThreadPoolExecutor

from dmr.accounts import tokens
from dmr.foundation.errors import InvalidArgument


def test_a_token_is_256_random_bits_stored_as_its_hash(site):
    assert re.fullmatch(r"dmr_[\w-]{43}", site.token)
    assert site.sql("SELECT hash FROM tokens") == [(hashlib.sha256(site.token.encode()).digest(),)]


def test_the_limit_of_ten_holds_under_concurrent_creation(site):
    with ThreadPoolExecutor(12) as pool:
        attempts = [pool.submit(site.add_token, site.user) for _ in range(20)]
    assert sum(isinstance(attempt.exception(), InvalidArgument) for attempt in attempts) == 11
    site.do(tokens.revoke_token, 1, owner=site.user)
    site.sql("UPDATE tokens SET expires_at = now() WHERE id = (SELECT max(id) FROM tokens)")
    assert site.add_token(site.user) != site.add_token(site.user)
