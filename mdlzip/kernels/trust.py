"""Whether anyone but this user and root could have put a file where it is."""

import os
import stat
import sys
from functools import cache
from itertools import takewhile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def is_safe_file(path: Path) -> bool:
    return path.is_file() and _was_safe_folder(path.parent) and _is_guarded(path)


def is_safe_folder(folder: Path) -> bool:
    """Whether no other user can write to `folder`, or replace it. It need not exist yet."""
    parents = takewhile(lambda parent: parent != PACKAGE, folder.parents)
    # In a sticky folder such as /tmp, others can add names but cannot replace ours.
    return _is_guarded(folder) and all(_is_guarded(p, sticky_is_enough=True) for p in parents)


_was_safe_folder = cache(is_safe_folder)


def _is_guarded(path: Path, sticky_is_enough: bool = False) -> bool:
    if sys.platform == "win32":  # Modes say nothing there, and a user's cache folder is private.
        return True
    try:
        status = path.lstat()
    except FileNotFoundError:
        return True
    # Whoever owns this package's source already decides what runs, and is trusted inside it.
    if status.st_uid not in (0, os.geteuid()) and not (
        path.is_relative_to(PACKAGE) and status.st_uid == PACKAGE.stat().st_uid
    ):
        return False
    if sticky_is_enough and status.st_mode & stat.S_ISVTX:
        return True
    if status.st_mode & stat.S_IWOTH or stat.S_ISLNK(status.st_mode):
        return False
    return not status.st_mode & stat.S_IWGRP or _is_private(path, status.st_gid)


def _is_private(path: Path, group_id: int) -> bool:
    """Many systems give each user a group of their own, and let it write to all that they make."""
    import grp
    import pwd

    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(group_id)
    except KeyError:
        return False
    if group.gr_name != user.pw_name:
        return False
    members = {*group.gr_mem, *(u.pw_name for u in pwd.getpwall() if u.pw_gid == group_id)}
    # With an access list, the group's bits stand for everyone on the list.
    listed = hasattr(os, "listxattr") and "system.posix_acl_access" in os.listxattr(path)
    return members <= {user.pw_name} and not listed
