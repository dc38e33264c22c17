"""How each language is built and run. A new language is one more entry."""

from typing import NamedTuple


class Language(NamedTuple):
    """In commands, {main} is the entry file, {class} its Java class, {sources} every source file,
    and {heap_mb} the part of the memory limit that a garbage-collected heap may take."""

    name: str
    suffixes: tuple[str, ...]
    run: str
    build: str = ""
    tool: str = ""  # must be installed; the toolchain is the folder above its `bin`
    locate: str = ""  # prints the tool's true path or toolchain, where a version manager may hide it
    needs: tuple[str, ...] = ("bin", "lib")  # what bots may read of the toolchain
    install: str = ""
    environment: tuple[tuple[str, str], ...] = ()


_GCC = ("bin", "lib", "lib64", "libexec", "include")
# Unpacked files have lost their dates, so make could take an old binary for a new one.
_MAKE = (("MAKEFLAGS", "--always-make"),)

LANGUAGES = {
    language.name: language
    for language in [
        Language("python", (".py",), run="python {main}"),
        Language(
            "javascript",
            (".js", ".mjs", ".cjs"),
            run="node --max-old-space-size={heap_mb} {main}",
            tool="node",
            locate="node -p process.execPath",
            install="Node.js (apt install nodejs)",
        ),
        Language(
            "cpp",
            (".cpp", ".cc", ".cxx"),
            build="g++ -O2 -std=c++20 -pthread -o build/bot {sources}",
            run="build/bot",
            tool="g++",
            needs=_GCC,
            install="GCC's C++ compiler (apt install g++)",
            environment=_MAKE,
        ),
        Language(
            "c",
            (".c",),
            build="gcc -O2 -pthread -o build/bot {sources} -lm",
            run="build/bot",
            tool="gcc",
            needs=_GCC,
            install="GCC (apt install gcc)",
            environment=_MAKE,
        ),
        Language(
            "rust",
            (".rs",),
            build="rustc -O --edition 2021 --crate-name bot -o build/bot {main}",
            run="build/bot",
            tool="rustc",
            locate="rustc --print sysroot",
            install="Rust (with rustup, or apt install rustc)",
        ),
        Language(
            "java",
            (".java",),
            build="javac -J-Xmx1g -J-XX:-UsePerfData -encoding UTF-8 -d build {sources}",
            run="java -Xmx{heap_mb}m -XX:+UseSerialGC -XX:-UsePerfData -cp build {class}",
            tool="javac",
            needs=("bin", "lib", "conf", "release"),
            install="a JDK (apt install default-jdk-headless)",
        ),
        Language(
            "go",
            (".go",),
            build="go build -o build/bot {sources}",
            run="build/bot",
            tool="go",
            locate="go env GOROOT",
            needs=("bin", "lib", "pkg", "src", "go.env", "VERSION"),
            install="Go (apt install golang-go)",
            environment=(("CGO_ENABLED", "0"), ("GOPROXY", "off"), ("GOTOOLCHAIN", "local")),
        ),
        Language("shell", (".sh",), run="bash {main}"),
        Language("executable", (), run="{main}"),
    ]
}
