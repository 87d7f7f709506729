"""Users' labels and counts inside a sentence."""

from collections.abc import Hashable, Sequence

_LISTED = 30
_LISTED_LENGTH = 40


def shown(label: Hashable) -> str:
    """A label as it can be read: quoted and escaped if it is blank or has control characters."""
    text = str(label)
    return text if text and text.isprintable() and text == text.strip() else repr(text)


def listed(names: Sequence[Hashable]) -> str:
    more = ", …" * (len(names) > _LISTED)
    return (", ".join(shown(name)[:_LISTED_LENGTH] for name in names[:_LISTED]) or "none") + more


def quoted(value: Hashable) -> str:
    """The start of a value that may be long, in quotes."""
    return repr(str(value)[: 2 * _LISTED_LENGTH])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def decoded(label: bytes) -> str:
    return label.decode(errors="backslashreplace")


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
