"""Java, with the JDK alone: the Maven and Gradle layouts, loose sources, and jars."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from arena.bots.entry import filled
from arena.bots.languages import LANGUAGES
from arena.bots.listing import Entry, check_limits, list_zip
from arena.bots.project import LONGEST_TEXT, Changes, Project, Recipe, likeliest, stem
from arena.errors import ArenaError
from arena.support.files import decode

GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
MAIN = re.compile(r"\bvoid\s+main\s*\(")
_JAVA = LANGUAGES["java"]
_TOKEN = re.compile(rf"[{{}}]|\bpublic\b|\b(?:class|enum|record|interface)\s+([\w$]+)|{MAIN.pattern}")
_NAMED_MAIN = re.compile(r"""(?i)main[-.]?class(?:Name)?(?:\.set)?[\s>=:("']{1,20}([\w.$]{1,200})""")
_TEST = re.compile(r"(?m)^[ \t]*import[ \t]+(static[ \t]+)?org\.(junit|testng)\b")
_NOT_LIBRARIES = re.compile(r"(^|/)(gradle|\.gradle|\.mvn|build|target|out)/")


def layout(project: Project) -> Iterator[Recipe]:
    in_layout = [path for path in project.ending(".java") if "/src/main/java/" in f"/{path}"]
    modules = [f"/{path}".partition("/src/main/resources/") for path in project.files]
    resources = sorted({f".{module}/src/main/resources" for module, found, _ in modules if found})
    settings = " ".join(map(project.text, project.ending("pom.xml", *GRADLE_FILES)[:20]))
    named = [name.rpartition(".")[2] for name in _NAMED_MAIN.findall(settings)[:20]]
    if in_layout:
        yield from _compiled(project, in_layout, resources, named)
    else:
        yield from sources(project, named)


def sources(project: Project, named: list[str] | None = None) -> Iterator[Recipe]:
    own = [
        path
        for path in project.ending(".java")
        if not re.match(r"(src/)?tests?/|\.mvn/", path) and not _TEST.search(project.text(path))
    ]
    places = ["src/main/resources", "src/resources", "resources", "res", "src", "."]
    loads = any("getResource" in project.text(path) for path in own)
    yield from _compiled(project, own, places if loads else [], named or [])


def jar(project: Project) -> Iterator[Recipe]:
    if project.ending(".java"):
        return
    jars = [path for path in project.ending(".jar") if not re.search(r"(gradle|maven)-wrapper", path)]
    runs = []
    for path in project.starts(jars):
        members = list_zip(project.files[path])
        check_limits(members)
        others = [one for one in _libraries(project) if one != f"./{path}"]
        runs += [_run([f"./{path}", *others], name) for name in _main_classes(members)]
    if runs:
        yield Recipe(_JAVA, [], runs)
    elif jars and jars == list(project.files):
        raise ArenaError("The jar has no Main-Class, and no class with a `main`. Pack it again with one.")


def _compiled(project: Project, paths: list[str], resources: list[str], named: list[str]) -> Iterator[Recipe]:
    paths = [path for path in paths if not path.endswith("module-info.java")]
    taken = set(paths)
    mains: dict[str, str] = {}
    changes: Changes = {}
    for path in paths:
        if MAIN.search(project.text(path)) and (found := _main_class(project.code(path), stem(path))):
            mains[path], public = found
            # Browsers and course sites rename files, and javac insists on the public class's name.
            if public and (proper := posixpath.join(posixpath.dirname(path), f"{public}.java")) not in taken:
                changes |= {path: None, proper: decode(project.files[path]).encode()}
    listed = [f"./{path}" for path in [*paths, *changes] if changes.get(path, b"") is not None]
    libraries = _libraries(project)
    options = ["-cp", ":".join(libraries)] if libraries else []
    starts = [mains[path] for path in project.starts(mains, named) if path in mains]
    if runs := [_run(["build", *resources, *libraries], name) for name in starts]:
        yield Recipe(_JAVA, filled(_JAVA.build, {"sources": options + listed}), runs, changes=changes)


def _main_class(code: str, file_stem: str) -> tuple[str, str] | None:
    """The full name of the class that has `main`, and the name of the file's public class."""
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", code)
    around: list[str] = []
    declared = public = main = last = ""
    for token in _TOKEN.finditer(code):
        if token[0] == "{":
            around.append(declared)
            declared = ""
        elif token[0] == "}":
            del around[-1:]
        elif token[1]:
            declared = token[1]
            public = declared if last == "public" and not around else public
        elif token[0] != "public":
            main = main or "$".join(around) or file_stem
        last = token[0]
    return ((f"{package[1]}." if package else "") + main, public) if main else None


def _main_classes(members: dict[str, Entry]) -> list[str]:
    small = {name: entry for name, entry in members.items() if entry.size <= LONGEST_TEXT}
    if manifest := small.get("META-INF/MANIFEST.MF"):
        unfolded = re.sub(r"\r?\n ", "", decode(manifest.read()))
        if named := re.search(r"(?mi)^Main-Class:[ \t]*([\w.$]+)", unfolded):
            return [named[1]]
    found = []
    for name, entry in small.items():
        with suppress(ArenaError):
            if name.endswith(".class") and b"\x01\x00\x04main" in entry.read():  # among its constants
                found.append(name)
    return [name.removesuffix(".class").replace("/", ".") for name in likeliest(found)]


def _libraries(project: Project) -> list[str]:
    own = [f"./{path}" for path in project.ending(".jar") if not _NOT_LIBRARIES.search(path)]
    return own + [f"{_JAVA.libraries}/{name}" for name in project.offered.get("java", ())]


def _run(class_path: list[str], name: str) -> list[str]:
    command = filled(_JAVA.run, {"class": [name]})
    command[command.index("-cp") + 1] = ":".join(class_path)
    return command
