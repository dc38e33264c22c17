"""Writes numpy's .npz a few rows at a time, so that the file may be larger than memory."""

import gzip
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from arena.support.files import replacing

Rows = Mapping[str, Any]  # This maps each array's name to its new rows, of which each has the same number.


@contextmanager
def writing_npz(path: Path, row: np.dtype[Any]) -> Iterator[Callable[[Rows], None]]:
    """Yield a function that appends rows to an .npz file, which has an array for each field of `row`.

    The file may be larger than memory. A zip is written one member at a time, so the arrays wait in temporary
    files until the block ends.
    """
    with replacing(path) as draft, ExitStack() as stack:
        files = {
            name: stack.enter_context(tempfile.TemporaryFile(dir=path.parent)) for name in row.names or ()
        }
        spools = {name: stack.enter_context(gzip.GzipFile("", "wb", 1, file)) for name, file in files.items()}

        def add(rows: Rows) -> None:
            for name, spool in spools.items():
                spool.write(np.asarray(rows[name], row[name].base).tobytes())

        yield add
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, file in files.items():
                shape = (spools[name].tell() // row[name].itemsize, *row[name].shape)
                spools[name].close()
                file.seek(0)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member, gzip.open(file) as spool:
                    header = {"descr": row[name].base.str, "fortran_order": False, "shape": shape}
                    npy.write_array_header_1_0(member, header)
                    shutil.copyfileobj(spool, member)
