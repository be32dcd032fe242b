"""The rate limit for anonymous callers and holders of the shared key. Each process keeps its own counts."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from dmr.agent.refusals import Refusal


class RateLimit:
    def __init__(self, per_minute: int) -> None:
        self._rate = RateLimitItemPerMinute(per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    def charge(self, key: str) -> None:
        """Count one call. Raises Refusal once `key` has made all the calls allowed in the current minute."""
        if not self._limiter.hit(self._rate, key):
            seconds = self._limiter.get_window_stats(self._rate, key).reset_time - time.time()
            raise Refusal("rate_limited", {"Retry-After": str(max(math.ceil(seconds), 1))})
