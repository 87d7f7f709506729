"""What the container asks of a shared model."""

from abc import ABC, abstractmethod
from hashlib import sha256
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from mdlzip.arrays import Bytes
    from mdlzip.coding.bits import BitReader, BitWriter
    from mdlzip.message import Outline

Kind: TypeAlias = Literal["trained", "fitted", "function"]

IDENTITY_BYTES = 5
_KINDS: tuple[Kind, ...] = ("trained", "fitted", "function")  # In the order of their numbers.


class Shareable(ABC):
    """Anything that can be given as `model`, a bare function aside."""

    @property
    @abstractmethod
    def shared(self) -> "SharedModel": ...


class SharedModel(Shareable):
    identity: bytes  # What a container records of it.
    takes_threads = True  # Whether several blocks may be coded with it at once.

    @property
    def shared(self) -> "SharedModel":
        return self

    @abstractmethod
    def write(self, block: "Bytes") -> "BitWriter":
        """The block's message."""

    @abstractmethod
    def read(self, source: "BitReader", max_bytes: int) -> "tuple[Bytes, Outline]":
        """Decode the message ahead, of at most `max_bytes`."""

    def __repr__(self) -> str:
        return f"<mdlzip: {name_of(self.identity)}>"


def identity_of(kind: Kind, content: bytes) -> bytes:
    return bytes([_KINDS.index(kind)]) + sha256(content).digest()[: IDENTITY_BYTES - 1]


def name_of(identity: bytes) -> str:
    kind = _KINDS[identity[0]] if identity[0] < len(_KINDS) else "unknown"
    return f"the {kind} model {identity[1:].hex()}"


def is_function(identity: bytes) -> bool:
    """Then the identity covers only its labels, and another function shows only as damage."""
    return identity[0] == _KINDS.index("function")
