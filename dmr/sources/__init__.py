"""Lists and reads the files of a folder or a git repository. It stores nothing and parses no page."""
