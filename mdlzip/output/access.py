"""Who may use a file, and handing that on to what is made from it."""

import errno
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Self

_ACL = "system.posix_acl_access"
_NO_ACL = (errno.ENODATA, errno.ENOTSUP)  # The file has none, or its file system has none.
_UNKNOWN_ACL = b"?"  # No system takes this one, so what is made from the file stays private.
_OWNER_ALONE = stat.S_IRWXU


@dataclass(frozen=True)
class Access:
    """A file's status and ACL, as they were when it was read."""

    status: os.stat_result
    acl: bytes | None

    @classmethod
    def of(cls, file: IO[bytes] | IO[str]) -> Self | None:
        """None for what no file or disk stands behind: a pipe, a terminal or a buffer."""
        try:
            descriptor = file.fileno()
        except (AttributeError, OSError):
            return None
        status = os.fstat(descriptor)
        if stat.S_ISREG(status.st_mode) or stat.S_ISBLK(status.st_mode):
            return cls(status, _acl(descriptor))
        return None

    def share(self, descriptor: int, mode: int) -> None:
        """Open up a private file as far as `mode`, but to nobody who lacked that right here.

        It goes by descriptor, since in a shared folder another user could turn a name into a link.
        """
        mode &= self.status.st_mode | _OWNER_ALONE
        with suppress(OSError, AttributeError):
            os.fchown(descriptor, -1, self.status.st_gid)
        same_group = os.fstat(descriptor).st_gid == self.status.st_gid
        if not same_group:  # People change sides, so each side gets what both had.
            common = mode & mode >> 3 & stat.S_IRWXO
            mode = mode & _OWNER_ALONE | common << 3 | common
        # Beside an ACL the group's bits are only a ceiling, and say nothing of who may read.
        if (self.acl and not same_group) or not _set_acl(descriptor, self.acl):
            mode &= _OWNER_ALONE
        set_mode(descriptor, mode)

    def copy(self, descriptor: int) -> None:
        """Make a private file stand in for this one, with its times and, if permitted, owner."""
        with suppress(OSError, TypeError):
            os.utime(descriptor, ns=(self.status.st_atime_ns, self.status.st_mtime_ns))
        self.share(descriptor, self.status.st_mode & 0o777)
        with suppress(OSError, AttributeError):
            os.fchown(descriptor, self.status.st_uid, -1)


def set_mode(descriptor: int, mode: int) -> None:
    """Where the system has no modes, the file stays as it was created."""
    with suppress(OSError, AttributeError):
        os.fchmod(descriptor, mode)


def _acl(descriptor: int) -> bytes | None:
    try:
        return os.getxattr(descriptor, _ACL) if hasattr(os, "getxattr") else None
    except OSError as error:
        return None if error.errno in _NO_ACL else _UNKNOWN_ACL


def _set_acl(descriptor: int, acl: bytes | None) -> bool:
    """Whether the file now has this ACL, in place of any that its folder gave it."""
    try:
        if acl:
            os.setxattr(descriptor, _ACL, acl)
        elif _acl(descriptor):
            os.removexattr(descriptor, _ACL)
    except OSError:
        return False
    return True
