"""Users, groups and their credentials: passwords, sessions, tokens, single sign-on and OAuth.

It reads and writes its own tables and the audit log. It imports no Flask and knows nothing of repositories. `actor`,
wherever it is an argument, is who the audit log names as having made the change.
"""
