"""The folders in which a bot may write: how full they are, and removing them."""

import os
import shutil
from contextlib import suppress


def exceeds(folder: str, most_bytes: int, most_files: int) -> bool:
    pending = [folder]
    while pending:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    most_files -= 1
                    with suppress(FileNotFoundError):
                        most_bytes -= entry.stat(follow_symlinks=False).st_blocks * 512
                    if most_files < 0 or most_bytes < 0:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # a folder that is made unreadable, or too deep, could hide anything
            return True
    return most_bytes < 0


def has_room(folder: str, size: int) -> bool:
    """Whether its disk could take a new file of that size. Some disks count no blocks, or no files."""
    disk = os.statvfs(folder)
    return (not disk.f_blocks or disk.f_bavail * disk.f_frsize >= size) and (
        not disk.f_files or disk.f_favail > 0
    )


def remove_tree(folder: str) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # a bot may leave folders that are locked, or very deep
        if os.path.lexists(folder):
            os.spawnlp(os.P_WAIT, "chmod", "chmod", "-R", "u+rwx", folder)
            os.spawnlp(os.P_WAIT, "rm", "rm", "-rf", folder)
