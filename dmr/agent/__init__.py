"""The MCP endpoint: checks a request, runs one tool for the caller, and writes the answer.

Tools change no page, and read only what the caller may see. They run no SQL of their own, and repository text leaves
only after `untrusted` has cleaned it. It imports neither the portal nor sync.
"""
