"""Calling kernels: what passes in and out, and what a kernel may not do."""

import math
import sys
import threading
from typing import NamedTuple

import numpy as np
import pytest

from mdlzip.kernels import dispatch, kernel, step, vectors
from mdlzip.kernels.compiler import KernelError

_STRIDED = np.arange(10)[::2]
_HUGE = np.zeros(2 << 20, np.uint8)


class Pair(NamedTuple):
    first: object
    second: object


class Swapped(NamedTuple):
    second: object
    first: object


def same(value):
    return value


def weighted(array):
    result = 0.0
    for i, item in enumerate(array.flat):
        result += (i + 1.0) * item
    return result


def fill(source, target, writing=True):
    for i in range(len(source) * writing):
        target[i] = source[i]


@step
def second(pair):
    return pair.second


def is_compiled_call(function, *args):
    """Whether the call runs no Python code."""
    events = []
    sys.setprofile(lambda frame, event, arg: events.append(event))
    try:
        function(*args)
    finally:
        sys.setprofile(None)
    return "call" not in events


def test_numbers_come_back_with_their_value_and_python_type():
    compiled = kernel(same)
    narrow = (np.int8(-128), np.uint8(255), np.int32(-5), np.uint32(2**32 - 1), np.float32(0.5))
    given = (True, np.False_, -(2**63), 2**63 - 1, 1.5, np.uint64(2**64 - 1), *narrow)
    expected = tuple(np.asarray(value).item() for value in given)
    assert repr(compiled(given)) == repr(expected)
    for value in (5, 2**63, np.int64(-7), np.longlong(8), 2**64 - 1, False, 0.25, (), (1, (2.0,))):
        assert compiled(value) == value


def test_named_tuples_are_told_apart_and_come_back():
    first = kernel(lambda pair: Pair(pair.first, (True, pair.second)))
    assert repr(first(Pair(1, 2))) == "Pair(first=1, second=(True, 2))"
    assert repr(first(Swapped(1, 2))) == "Pair(first=2, second=(True, 1))"


def test_every_array_gets_code_for_its_own_type_and_layout():
    compiled, cube = kernel(weighted), np.arange(-12, 12).reshape(2, 3, 4)
    arrays = [cube.ravel().astype(dtype) for dtype in "?bBHiIqQfd"]
    arrays += [cube, cube[0], cube.T, cube[:, 1], cube[0, 0, ::-2], cube[0, 0, :0]]
    for array in arrays * 2:
        assert compiled(array) == pytest.approx(weighted(array.astype(float)))
        assert is_compiled_call(compiled, array)
    assert compiled(cube.view(np.recarray)) == weighted(cube)


@pytest.mark.parametrize(
    "value", [None, "a", [1], b"a", 2**64, np.zeros(1, ">i4"), np.zeros(1, object), (1, None)]
)
def test_other_arguments_are_refused(value):
    compiled = kernel(same)
    assert compiled(1) == 1
    with pytest.raises(TypeError, match="takes arrays, numbers and tuples"):
        compiled(value)


def test_an_array_in_the_other_byte_order_is_not_misread():
    compiled = kernel(weighted)
    assert compiled(np.ones(1, np.int32)) == 1
    with pytest.raises(TypeError):
        compiled(np.ones(1, np.dtype(np.int32).newbyteorder()))


def test_keywords_defaults_and_missing_arguments():
    compiled, source, target = kernel(fill), np.ones(2, np.uint8), np.zeros(2, np.uint8)
    assert compiled(source, target, writing=False) is None and not target.any()
    compiled(source, target)
    assert target.all()
    with pytest.raises(TypeError, match="target"):
        compiled(source)


def test_a_read_only_array_is_read_in_place_and_never_written():
    compiled, data, target = kernel(fill), bytes([1, 2]), np.zeros(2, np.uint8)
    frozen = np.frombuffer(data, np.uint8)
    compiled(target, target, True)
    before = set(dispatch.loaded)
    assert is_compiled_call(compiled, frozen, target, True) and target.tolist() == [1, 2]
    compiled(target, frozen, False)
    with pytest.raises(ValueError, match="wrote to a read-only array"):
        compiled(target + 1, frozen, True)
    assert list(data) == [1, 2] and set(dispatch.loaded) == before


def test_calls_leak_no_references():
    compiled, array = kernel(lambda array: Pair(array[0], (True, 0.5))), np.array([10**10])
    compiled(array)
    references, blocks = sys.getrefcount(array), sys.getallocatedblocks()
    for _ in range(10_000):
        compiled(array)
    assert sys.getrefcount(array) == references and sys.getallocatedblocks() < blocks + 1000


def test_a_kernel_runs_without_the_gil():
    @kernel
    def count(counter):
        for _ in range(1 << 34):
            counter[counter[2]] += 1
            if counter[1]:
                return

    counter = np.array([0, 1, 0])
    count(counter)
    counter[:] = 0
    thread = threading.Thread(target=count, args=[counter])
    thread.start()
    while not counter[0]:
        pass
    counter[1] = 1
    thread.join()
    assert counter[0] < 1 << 34


def test_a_kernel_may_call_steps_kernels_and_the_c_library():
    inner = kernel(lambda x: math.lgamma(x) + math.log2(x))
    double = step(lambda x: 2 * x)
    assert kernel(lambda x: double(inner(x)))(4.0) == pytest.approx(2 * math.log(6) + 4)


def test_a_step_may_share_its_name_with_a_field():
    assert kernel(lambda pair: second(pair))(Pair(1, 2)) == 2


def test_what_numba_raises_reaches_the_caller():
    compiled = kernel(lambda stride: len(range(0, 6, stride)))
    assert compiled(2) == 3
    with pytest.raises(ValueError, match="must not be zero"):
        compiled(0)


def copy_slice(array):
    array[1:] = array[:-1]


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda array: np.zeros(3)[0], "makes an array"),
        (lambda array: (array + 1)[0], "makes an array"),
        (copy_slice, "copies a slice"),
        (same, "neither a number nor a tuple"),
        (lambda array: array.reshape(-1, 2)[0, 0], "needs numba at run time"),
        (lambda array: _STRIDED[array[0]], "pass it as an argument"),
        (lambda array: _HUGE[array[0]], "pass it as an argument"),
    ],
)
def test_a_kernel_that_breaks_a_rule_is_refused(function, cause):
    with pytest.raises(KernelError, match=f"the kernel test_kernels.* {cause}"):
        kernel(function)(np.arange(4))


@pytest.mark.parametrize("equal", [0, 5, 63, 64])
def test_leading_lanes(equal):
    def count(array):
        return vectors.leading(vectors.load(array, 0, 64) == 0)

    array = np.zeros(65, np.uint8)
    array[equal] = 1
    assert kernel(count)(array) == count(array) == equal


def test_bit_length_and_unaligned_words():
    def measure(array, index, signed):
        word = vectors.unaligned(array, index)
        return word, vectors.bit_length(word), vectors.bit_length(signed)

    compiled, array = kernel(measure), np.array([0] * 8 + [1, 2] + [0] * 6 + [255], np.uint8)
    for args, expected in {
        (0, 0): (0, 0, 0),
        (7, 5): (0x020100, 18, 3),
        (9, -1): (0xFF << 56 | 2, 64, 64),
    }.items():
        assert compiled(array, *args) == measure(array, *args) == expected
