"""How long a server asks to be left alone."""

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

MAX_WAIT_SECONDS = 21_600


def read_retry_after(header: str | None) -> float | None:
    """From a number of seconds or a date. None for anything else."""
    try:
        return float(max(Retry(retry_after_max=MAX_WAIT_SECONDS).parse_retry_after(header or ""), 1))
    except (InvalidHeader, ValueError, OverflowError):
        return None
