"""The one family of exceptions that mdlzip raises."""


class MdlzipError(Exception):
    """Anything that stops mdlzip from doing what was asked. The text names the cause."""


class DamagedError(MdlzipError):
    """The input breaks a rule of the format."""


class TruncatedError(DamagedError, EOFError):
    """The input ends too early. `lzma` raises EOFError for that."""


class UnsupportedError(MdlzipError):
    """The input is not mdlzip's, or was written by a later version."""


class ModelError(MdlzipError):
    """The shared model that the input needs is missing, or the one given is wrong or faulty."""


class TooLargeError(MdlzipError):
    """Decoding would give more bytes, or take more work, than the caller allows."""


class UnsuitableError(MdlzipError):
    """A code or view declines this input. Selection then moves on, unless it was asked for."""
