"""Lists and reads the files of a folder or a git repository, and asks GitHub which repositories an App may read.

It may use the disk and the network. It never touches the database, parses no page and runs none of a repository's code.
"""
