"""Common English words, such as "how" and "the", that say nothing about what a question is about."""

from dmr.search.words import QueryWord

# The lone d, ll, m, re, s, t and ve are what the tokenizer leaves of contractions such as "we'll".
_LISTED = """
a about am an and any anyone are as at be been being but by can could d did do does doing for from had has have how
i if in into is it its ll m me my of on or our please re s should so some t than that the their them then there
these they this those to us ve was we were what when where which while who why will with would you your
"""
_STOP_WORDS = frozenset(_LISTED.split())


def without_stop_words(words: list[QueryWord]) -> list[QueryWord]:
    """A question made only of stop words, such as "what is this", keeps them all, so that it can still match."""
    return [word for word in words if word.text.lower() not in _STOP_WORDS] or words
