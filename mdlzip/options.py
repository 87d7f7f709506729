"""What a user may ask of the encoder, checked once for every interface."""

from dataclasses import dataclass
from numbers import Integral

from mdlzip.errors import MdlzipError
from mdlzip.limits import MAX_FILTERS, MAX_ORDER
from mdlzip.registry import (
    BYTES,
    CODES,
    FILTERS,
    TRANSFORMS,
    UNASKED_CODES,
    CodeEntry,
    Kind,
    SplitterEntry,
    TransformEntry,
    ViewEntry,
)

BEST = "best"


@dataclass(frozen=True)
class Choice:
    """The parts of the hypothesis that the user has fixed. MDL picks the rest."""

    code: str | None = None
    symbols: str | None = None
    order: int | None = None
    extreme: bool = False  # Price every two-part candidate in full.

    def __post_init__(self) -> None:
        if self.code not in (None, BEST, *CODES):
            names = ", ".join([*CODES, BEST])
            raise MdlzipError(f"unknown code {self.code!r}: choose from {names}")
        if self.order is not None and not (
            isinstance(self.order, Integral) and 0 <= self.order <= MAX_ORDER
        ):
            raise MdlzipError(f"order must be a whole number, 0 to {MAX_ORDER}, not {self.order!r}")
        if not all(any(kind in code.takes for code in self.codes) for kind in self._kinds):
            raise MdlzipError(f"the code {self.codes[0].name} cannot read symbols {self.symbols}")

    @property
    def codes(self) -> list[CodeEntry]:
        """The codes to choose among."""
        if self.code == BEST:
            return list(UNASKED_CODES)
        if self.code is not None:
            return [CODES[self.code]]
        if self.order is not None:
            return [CODES["poly" if self.symbols == "numbers" else "markov"]]
        return [code for code in CODES.values() if code.two_part]

    @property
    def _kinds(self) -> tuple[Kind, ...]:
        """What the codes will be handed, if `symbols` settles that."""
        last = self.chain[-1] if self.chain else None
        if isinstance(last, SplitterEntry):
            return last.gives or ("labels",)
        return (last.gives,) if isinstance(last, ViewEntry) else ()

    @property
    def chain(self) -> list[TransformEntry]:
        """The stages that `symbols` names, as in "x86+repeats". Empty if free."""
        if self.symbols is None:
            return []
        names = str(self.symbols).split("+")
        if unknown := [name for name in names if name not in TRANSFORMS]:
            raise MdlzipError(
                f"unknown symbols {unknown[0]!r}: choose from {', '.join(TRANSFORMS)}"
            )
        chain = [TRANSFORMS[name] for name in names]
        if chain[-1].name in FILTERS:
            chain.append(BYTES)
        if len(chain) > MAX_FILTERS + 1 or not all(entry.name in FILTERS for entry in chain[:-1]):
            raise MdlzipError(f"symbols must be at most {MAX_FILTERS} filters and then one other")
        return chain


def symbols_name(views: tuple[str, ...]) -> str:
    """The `symbols` that asks for this chain of filters and view."""
    return "+".join(views[:-1] if len(views) > 1 and views[-1] == "bytes" else views)
