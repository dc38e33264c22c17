"""Detects whether a path is on a network file system."""

import os
import re
from pathlib import Path

MOUNTS = Path("/proc/self/mounts")
_NETWORK = re.compile(r"nfs\d?|cifs|smb\d|afs|9p|ceph|lustre|gpfs|beegfs|fuse\.(sshfs|glusterfs|ceph.*)")


def network_file_system(path: Path) -> str | None:
    """Return the type of the network file system that holds `path`, or None. The path need not exist."""
    try:
        mounts = [line.split()[1:3] for line in MOUNTS.read_bytes().splitlines()]
    except OSError:
        return None
    # Of two mounts in one place, the later hides the earlier.
    kinds = {Path(os.fsdecode(_unescaped(place))): kind.decode(errors="replace") for place, kind in mounts}
    real = path.resolve()
    kind = next((kinds[place] for place in (real, *real.parents) if place in kinds), "")
    return kind if _NETWORK.fullmatch(kind) else None


def _unescaped(place: bytes) -> bytes:
    return re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), place)
