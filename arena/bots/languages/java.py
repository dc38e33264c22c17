"""Java, with the JDK alone: the Maven and Gradle layouts, loose sources, and jars."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from arena.bots.languages.base import (
    LONGEST_TEXT,
    BuildSystem,
    Changes,
    Language,
    Libraries,
    LibrarySource,
    Project,
    Recipe,
    Tool,
    filled,
    likeliest,
    searchable,
    stem,
)
from arena.bots.packages import Listing, check_limits, list_package
from arena.errors import ArenaError
from arena.support.text import decode

_MAIN = re.compile(r"\bvoid\s+main\s*\(")
# These options are for javac's own JVM, which ends too soon to gain from optimising itself fully.
_SHORT_RUN = "-J-Xmx1g -J-XX:-UsePerfData -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC"
JAVA = Language(
    "java",
    (".java",),
    build=f"javac {_SHORT_RUN} -encoding UTF-8 -d build {{sources}}",
    run="java -Xmx{heap_mb}m -XX:+UseSerialGC -XX:-UsePerfData -cp build {class}",
    tool="javac",
    libraries=".jars",
    main=_MAIN,
)
LANGUAGES = (JAVA,)
TOOLS = (
    Tool(
        "javac",
        "a JDK (apt install default-jdk-headless)",
        readable=("bin", "lib", "conf", "release"),
        marker="lib/libjava.*",
        query=("-J-XshowSettings:properties", "-version"),
        answer=r"java\.home = (/.*)",
    ),
)

_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_TOKEN = re.compile(rf"[{{}}]|\bpublic\b|\b(?:class|enum|record|interface)\s+([\w$]+)|{_MAIN.pattern}")
_NAMED_MAIN = re.compile(r"""(?i)main[-.]?class(?:Name)?(?:\.set)?[\s>=:("']{1,20}([\w.$]{1,200})""")
_TEST = re.compile(r"(?m)^[ \t]*import[ \t]+(static[ \t]+)?org\.(junit|testng)\b")
_NOT_LIBRARIES = re.compile(r"(^|/)(gradle|\.gradle|\.mvn|build|target|out)/")


def _plan_layout(project: Project) -> Iterator[Recipe]:
    """Compile a Maven or Gradle project with javac alone, as their plug-ins would need the network."""
    in_layout = [path for path in project.ending(".java") if "/src/main/java/" in f"/{path}"]
    modules = [f"/{path}".partition("/src/main/resources/") for path in project.files]
    resources = sorted({f".{module}/src/main/resources" for module, found, _ in modules if found})
    settings = " ".join(map(project.text, project.ending("pom.xml", *_GRADLE_FILES)[:20]))
    named = [name.rpartition(".")[2] for name in _NAMED_MAIN.findall(settings)[:20]]
    if in_layout:
        yield from _plan_javac(project, in_layout, resources, named)
    else:
        yield from _plan_sources(project, named)


def _plan_sources(project: Project, named: list[str] | None = None) -> Iterator[Recipe]:
    """Compile every source file that is not a test. `named` has the main classes that a build file names."""
    own = [
        path
        for path in project.ending(".java")
        if not re.match(r"(src/)?tests?/|\.mvn/", path) and not _TEST.search(project.text(path))
    ]
    places = ["src/main/resources", "src/resources", "resources", "res", "src", "."]
    loads = any("getResource" in project.text(path) for path in own)
    yield from _plan_javac(project, own, places if loads else [], named or [])


def _plan_jar(project: Project) -> Iterator[Recipe]:
    """Run a jar that came without Java sources, with the other jars on its class path."""
    if project.ending(".java"):
        return
    jars = [path for path in project.ending(".jar") if not re.search(r"(gradle|maven)-wrapper", path)]
    runs = []
    for path in project.starts(jars):
        members = list_package(".jar", project.files[path])
        check_limits(members)
        others = [one for one in _libraries(project) if one != f"./{path}"]
        runs += [_run([f"./{path}", *others], name) for name in _main_classes(members)]
    if runs:
        yield Recipe(JAVA, [], runs)
    elif jars and jars == list(project.files):
        raise ArenaError("The jar has no Main-Class, and no class with a `main`. Pack it again with one.")


def _plan_javac(
    project: Project, paths: list[str], resources: list[str], named: list[str]
) -> Iterator[Recipe]:
    """Yield a recipe that compiles `paths`, and runs a main class with `resources` on its class path."""
    paths = [path for path in paths if not path.endswith("module-info.java")]
    taken = set(paths)
    mains: dict[str, str] = {}
    changes: Changes = {}
    # Of two files that are renamed to one class's name, the later stays.
    for path in sorted(paths, key=lambda path: path == project.manifest.main_path):
        if _MAIN.search(project.text(path)) and (found := _main_class(project.code(path), stem(path))):
            mains[path], public = found
            # Browsers and course sites rename files, and javac insists on the public class's name.
            if public and (proper := posixpath.join(posixpath.dirname(path), f"{public}.java")) not in taken:
                changes |= {path: None, proper: decode(project.files[path]).encode()}
    listed = [f"./{path}" for path in [*paths, *changes] if changes.get(path, b"") is not None]
    libraries = _libraries(project)
    options = ["-cp", os.pathsep.join(libraries)] if libraries else []
    starts = [mains[path] for path in project.starts(mains, named) if path in mains]
    if runs := [_run(["build", *resources, *libraries], name) for name in starts]:
        yield Recipe(JAVA, filled(JAVA.build, {"sources": options + listed}), runs, changes=changes)


def _main_class(code: str, file_stem: str) -> tuple[str, str] | None:
    """Return the full name of the class that has `main`, and the name of the file's public class."""
    package = re.search(r"\bpackage\s+([\w.]+)\s*;", code)
    around: list[str] = []  # for each open brace, the class that it opens, or ""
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


def _main_classes(members: Listing) -> list[str]:
    """Return a jar's Main-Class, or else its classes that have a `main`."""
    small = {name: file for name, file in members.items() if file.size <= LONGEST_TEXT}
    if manifest := small.get("META-INF/MANIFEST.MF"):
        unfolded = re.sub(r"\r?\n ", "", searchable(manifest.read()))
        if named := re.search(r"(?mi)^Main-Class:[ \t]*([\w.$]+)", unfolded):
            return [named[1]]
    found = []
    for name, file in small.items():
        with suppress(ArenaError):
            if name.endswith(".class") and b"\x01\x00\x04main" in file.read():  # in its constant pool
                found.append(name)
    return [name.removesuffix(".class").replace("/", ".") for name in likeliest(found)]


def _libraries(project: Project) -> list[str]:
    """Return the jars for a bot's class path: its own, and those that the organiser offers."""
    own = [f"./{path}" for path in project.ending(".jar") if not _NOT_LIBRARIES.search(path)]
    return own + [f"{JAVA.libraries}/{name}" for name in project.offered.get("java", ())]


def _run(class_path: list[str], name: str) -> list[str]:
    command = filled(JAVA.run, {"class": [name]})
    command[command.index("-cp") + 1] = os.pathsep.join(class_path)
    return command


def entry_class(path: str, source: bytes) -> str:
    """Return the full name of the class that an entry file is named after."""
    package = re.search(r"(?m)^[ \t]*package[ \t]+([\w.]+)[ \t]*;", searchable(source))
    return (f"{package[1]}." if package else "") + stem(path)


def _find_jars(name: str) -> Libraries:
    """Find a Java library: an installed jar by its name, or every jar in a folder by its full path."""
    if os.path.isdir(name) and os.path.isabs(name):
        return {path.name: path for path in sorted(Path(name).glob("*.jar"))}
    file = f"{name.removesuffix('.jar')}.jar"
    paths = [Path(folder, file) for folder in ("/usr/local/share/java", "/usr/share/java")]
    return {path.name: path for path in [path for path in paths if path.is_file()][:1]}


SYSTEMS = (
    BuildSystem("Maven layout", _plan_layout, 30, JAVA.suffixes, ("java",), files=("pom.xml",)),
    BuildSystem("Gradle layout", _plan_layout, 40, JAVA.suffixes, ("java",), files=_GRADLE_FILES),
    BuildSystem("Java sources", _plan_sources, 130, JAVA.suffixes, ("java",)),
    BuildSystem("Jar", _plan_jar, 150, (".jar",), ("java",)),
)
LIBRARY_SOURCES = (LibrarySource(("java",), _find_jars, "its jar must be in /usr/share/java"),)
