"""What site generators make of files: includes, reading order, addresses, languages and versions.

It reads their conventions and data files, and never runs a repository's code or templates. It touches no database,
and what parses text runs in the sandbox. To add a generator, write a module with a `GENERATOR` and list it in
`registry.GENERATORS`.
"""
