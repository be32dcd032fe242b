"""DocMyRepos. No Python name in this package is public: see docs/compatibility.md."""

__version__ = "1.1.0"
