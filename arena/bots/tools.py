"""The programs that build and run bots, and how to find the toolchain behind each."""

from typing import NamedTuple


class Tool(NamedTuple):
    """Its toolchain is the folder above its `bin`. A version manager may hide that behind a shim."""

    install: str
    needs: tuple[str, ...] = ("bin", "lib")  # patterns for what bots may read of the toolchain
    sign: str = ""  # a pattern that only a true toolchain matches, which saves asking
    ask: tuple[str, ...] = ()  # arguments that make it print its true path or toolchain
    answer: str = r"(?m)^(/.*)$"  # where that is, in what it prints
    script: str = ""  # its input, when it is asked


def _gcc(install: str) -> Tool:
    return Tool(
        install,
        needs=("bin", "lib", "lib64", "libexec", "include", "*-linux-gnu"),
        sign="lib*/gcc",
        ask=("-print-search-dirs",),
        answer=r"install: (/.*?)/lib\w*/gcc/",
    )


TOOLS = {
    "gcc": _gcc("GCC (apt install gcc)"),
    "g++": _gcc("GCC's C++ compiler (apt install g++)"),
    "make": Tool("Make (apt install make)"),
    "cmake": Tool(
        "CMake (apt install cmake)",
        needs=("bin", "lib", "share/cmake*"),
        sign="share/cmake*/Modules",
        ask=("-P", "/dev/stdin"),
        script='message("${CMAKE_COMMAND}")',
    ),
    "rustc": Tool("Rust (with rustup, or apt install rustc)", ask=("--print", "sysroot")),
    "cargo": Tool("Cargo (with rustup, or apt install cargo)", needs=()),  # it lies beside rustc
    "go": Tool(
        "Go (apt install golang-go)",
        needs=("bin", "lib", "pkg", "src", "go.env", "VERSION"),
        ask=("env", "GOROOT"),
    ),
    "javac": Tool(
        "a JDK (apt install default-jdk-headless)",
        needs=("bin", "lib", "conf", "release"),
        sign="lib/libjava.*",
        ask=("-J-XshowSettings:properties", "-version"),
        answer=r"java\.home = (/.*)",
    ),
    "node": Tool(
        "Node.js (apt install nodejs)",
        needs=("bin", "lib", "ssl/openssl.cnf"),
        ask=("-p", "process.execPath"),
    ),
    "tsc": Tool("TypeScript (npm install --global typescript)"),
}
