"""Models that sender and receiver already share, so that a message is part two alone.

interface   what the container asks of one
trained/    a model of bytes, learnt from samples
stepwise    coding with any model that gives each symbol's weights
spelling    labels ⇅ bytes
function    the user's own model
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from mdlzip.errors import ModelError
from mdlzip.shared.interface import Shareable, SharedModel

if TYPE_CHECKING:
    from mdlzip.arrays import Integers

AnyModel: TypeAlias = Shareable | Callable[["Integers"], Any]


def as_shared(model: AnyModel | None) -> SharedModel | None:
    """What the user gave as `model`."""
    if model is None:
        return None
    if isinstance(model, Shareable):
        return model.shared
    if not callable(model):
        raise ModelError(
            "model must be a function, or come from train, fit or load_model, "
            f"not a {type(model).__name__}"
        )
    from mdlzip.shared.function import Predictor

    return Predictor(model)
