"""Each course system's download, made up from a class, and named as that system names it."""

import io
import tarfile
import zipfile
from itertools import count
from typing import NamedTuple

from arena.play.starters import main_file


class Student(NamedTuple):
    name: str
    ident: str
    files: dict
    late: bool = False


def work(mark):
    """A bot that plays, and is nobody else's."""
    return f"from arena.sdk import run\n\nMARK = {mark!r}\nrun(lambda turn: turn.legal[0])\n"


def starter(language="python"):
    return {path.name: path.read_bytes() for path in main_file(language).parent.glob("[!._]*")}


def moodle(students, folders=True, version=4):
    joint = ("/" if version >= 4 else "_/") if folders else "_"
    return {
        f"{student.name.replace('/', '')}_{student.ident}_assignsubmission_file{joint}{file}": content
        for student in students
        for file, content in student.files.items()
    }


def canvas(students):
    uploads, files = count(50001), {}
    for student in students:
        *given, family = student.name.lower().split()
        name = "".join(filter(str.isalnum, family + "".join(given)))
        for file, content in student.files.items():
            files[f"{name}_{'LATE_' * student.late}{student.ident}_{next(uploads)}_{file}"] = content
    return files


def blackboard(students, title="Dice_bot 1", time="2026-03-02-10-15-00"):
    files = {}
    for student in students:
        start = f"{title}_{student.ident}_attempt_{time}"
        filed = {file: f"{start}_{file.encode('ascii', 'ignore').decode()}" for file in student.files}
        files |= {filed[file]: content for file, content in student.files.items()}
        files[f"{start}.txt"] = (
            f"Name: {student.name} ({student.ident})\nAssignment: {title}\nDate Submitted: {time}\n"
            "Current Grade: Needs Grading\n\nSubmission Field:\n\n\nComments:\n\n\nFiles:\n"
        ) + "".join(f"\tOriginal filename: {file}\n\tFilename: {filed[file]}\n\n" for file in filed)
    return files


def github(students, assistant=False):
    start = "Dice bot-03-02-2026-10-15-00/" if assistant else "dice-bot-submissions/dice-bot-"
    recording = {".git/HEAD": "ref: refs/heads/main\n", ".github/workflows/classroom.yml": "on: push\n"}
    return {
        f"{start}{student.ident}/{file}": content
        for student in students
        for file, content in (student.files | recording).items()
    }


def folder(students):
    return {f"{one.name}/{file}": content for one in students for file, content in one.files.items()}


SYSTEMS = {"moodle": moodle, "canvas": canvas, "blackboard": blackboard, "github": github, "folder": folder}


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(_bytes(content))
            archive.addfile(member, io.BytesIO(_bytes(content)))
    return data.getvalue()


def save(path, files):
    """As a zip, a tarball or a folder, by the path's ending."""
    pack = {".zip": zipped, ".gz": tarred}.get(path.suffix)
    for target, content in ({path: pack(files)} if pack else {path / n: c for n, c in files.items()}).items():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(_bytes(content))
    return path


def _bytes(content):
    return content.encode() if isinstance(content, str) else content
