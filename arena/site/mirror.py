"""A copy of the site in a folder that holds other things too, such as a checkout for GitHub Pages."""

import shutil
from contextlib import suppress
from pathlib import Path

from arena.errors import ArenaError
from arena.site.draft import MARK
from arena.store.workspace import Workspace
from arena.support.files import decode, replacing

LIST = ".arena-files"  # those that the arena put there, one a line. It changes and removes no others


def check_place(workspace: Workspace, folder: Path) -> None:
    folder = folder.resolve()
    if folder.is_relative_to(workspace.site.resolve()):
        raise ArenaError(
            f"{folder} is part of the site, which each publish replaces. Give --to another folder."
        )
    if any(private.resolve().is_relative_to(folder) for private in workspace.private):
        raise ArenaError(
            f"{folder} holds the database, with every bot's source, so it must never be made public. "
            "Give --to a folder of its own."
        )


def mirror(site: Path, folder: Path) -> None:
    """Each file is replaced whole, and listed before it is written, so an interrupted copy can be rerun."""
    wanted = {str(file.relative_to(site)) for file in site.rglob("*") if file.is_file()} - {MARK}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder = folder.resolve()
        ours = _listed(folder)
        changed = [path for path in sorted(wanted) if not _same(site / path, folder / path)]
        copied_by_hand = (folder / MARK).is_file() and not (folder / LIST).exists()
        for path in changed:
            taken = (folder / path).exists() and path not in ours and not copied_by_hand
            if taken or (folder / path).parent.is_file() or not _is_plain(folder, path):
                raise ArenaError(
                    f"The site needs the place of {folder / path}, which the arena did not write, so nothing "
                    "was copied. Move that away, or give --to another folder."
                )
        _list(folder, ours | wanted)
        for path in changed:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(folder / path) as draft:
                shutil.copyfile(site / path, draft)
        for path in ours - wanted:
            (folder / path).unlink(missing_ok=True)
            with suppress(OSError):
                (folder / path).parent.rmdir()  # if that was its last file
        _list(folder, wanted)
    except OSError as error:
        raise ArenaError(
            f"The site could not be copied to {error.filename or folder} ({error.strerror or error}). "
            "Check that it is a folder that you may write in, with disk space, then publish again."
        ) from error


def _listed(folder: Path) -> set[str]:
    """The list may have come from a shared repository, so it is trusted only for what the site could hold."""
    lines = decode((folder / LIST).read_bytes()).splitlines() if (folder / LIST).is_file() else []
    return {path for path in lines if _is_plain(folder, path)}


def _is_plain(folder: Path, path: str) -> bool:
    """Inside the folder, not hidden, and not by way of a link."""
    visible = path.isprintable() and all(part[:1] not in ("", ".") for part in path.split("/"))
    return visible and (folder / path).resolve() == folder / path


def _list(folder: Path, paths: set[str]) -> None:
    with replacing(folder / LIST) as draft:
        draft.write_text("".join(f"{path}\n" for path in sorted(paths)), encoding="utf-8")


def _same(one: Path, other: Path) -> bool:
    return other.is_file() and one.read_bytes() == other.read_bytes()
