"""A real Firefox, driven over Marionette, its own remote protocol. It can look up no host's name."""

import json
import os
import shutil
import socket
import subprocess

from tests.bots import eventually
from tests.conftest import lacking

_PREFERENCES = {
    "marionette.port": 0,  # It picks a port, and writes it in the profile.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.startup.page": 0,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "ui.prefersReducedMotion": 1,
    "javascript.options.wasm_optimizingjit": False,  # Optimising Pyodide costs more than it saves here.
}


class Firefox:
    def __init__(self, profile):
        if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
            lacking("Firefox on PATH")
        lines = (f"user_pref({json.dumps(name)}, {json.dumps(to)});\n" for name, to in _PREFERENCES.items())
        (profile / "user.js").write_text("".join(lines))
        self._process = subprocess.Popen(
            [program, "--headless", "--marionette", "--no-remote", "--profile", profile],
            env=os.environ | {"HOME": str(profile)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            announced = profile / "MarionetteActivePort"
            port = eventually(lambda: announced.exists() and announced.read_text(), seconds=180, pause=0.2)
            with socket.create_connection(("127.0.0.1", int(port)), timeout=240) as connection:
                self._stream = connection.makefile("rwb")
            self._receive()
            self.send("NewSession", timeouts={"implicit": 180_000, "script": 180_000})
        except BaseException:
            self._end()
            raise

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error["message"]
        return result.get("value", result)

    def goto(self, url):
        self.send("Navigate", url=url)

    def evaluate(self, expression):
        """Evaluates an expression among the page's own globals, and waits for it if it is a promise."""
        return self.send("ExecuteScript", script="return window.eval(arguments[0])", args=[expression])

    def find(self, selector):
        """Waits for an element, and returns its id."""
        return next(iter(self.send("FindElement", using="css selector", value=selector).values()))

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def close(self):
        self._stream.close()
        self._end()

    def _end(self):
        self._process.kill()  # Its helper processes end when it does.
        self._process.wait()

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))
