"""Finding the shortest message: propose, screen, price.

    selection   proposes splitters, and searches each part
    readings    proposes views and filters, for bytes in one piece
    screening   rules candidates out on samples
    pricing     fits the rest in full, and keeps the shortest
    refinement  lets the codes that learn as they go try what the two-part codes found
    policy      holds every threshold

None of these names a code, view, filter or splitter. The registry says what they need to know.
"""

from mdlzip.arrays import Bytes
from mdlzip.coding.bits import BitWriter
from mdlzip.message import message_of
from mdlzip.options import Choice
from mdlzip.search.refinement import shortest_of_all


def encode_message(data: Bytes, choice: Choice) -> BitWriter:
    """The shortest message for `data` that `choice` allows."""
    return min(map(message_of, shortest_of_all(data, choice)), key=len)
