"""The one model of a page, with its Markdown parser, its link resolver and its HTML. It touches no database.

`page` and `links` may be used anywhere. The other modules parse text, so they are called only in the sandbox.
"""
