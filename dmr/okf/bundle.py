"""What is known of the bundle around a document."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Vocabulary:
    """Values in use with their counts, most used first."""

    types: dict[str, int] = field(default_factory=dict)
    tags: dict[str, int] = field(default_factory=dict)
    statuses: dict[str, int] = field(default_factory=dict)

    @classmethod
    def from_rows(cls, rows: list[tuple[str, str, int]]) -> "Vocabulary":
        """From rows of field, value and count."""
        return cls(*({value: n for of, value, n in rows if of == name} for name in ("type", "tag", "status")))


@dataclass(frozen=True)
class Bundle:
    # The folder that a leading / means, as a path from the repository's root.
    root: str = ""
    version: str | None = None
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
