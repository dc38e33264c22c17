"""What a bot's environment tells it of its sandbox."""

import re

from arena.runner.sandbox import keeper
from arena.runner.sandbox.order import Order

_JAVA = "JDK_JAVA_OPTIONS"
_JAVA_NOTE = re.compile(rb"NOTE: Picked up JDK_JAVA_OPTIONS: .*\n?")


def of(order: Order, scratch: str) -> dict[str, str]:
    # Java heeds neither TMPDIR nor the limit on the stack. Its heap may take two thirds of the memory.
    java = f'"-Djava.io.tmpdir={scratch}" -Xss{min(order.quota.memory_mb // 4, 1024)}m'
    return order.environment | {
        **({keeper.VARIABLE: " ".join(order.preload)} if order.preload else {}),
        "HOME": scratch,
        "TMPDIR": scratch,
        "USER": "bot",  # there is no /etc/passwd to look in
        "LOGNAME": "bot",
        _JAVA: f"{java} {order.environment.get(_JAVA, '')}".strip(),
    }


def without_echo(errors: bytes) -> bytes:
    """Java repeats our options on stderr, which is no part of what the bot has to say."""
    return _JAVA_NOTE.sub(b"", errors)
