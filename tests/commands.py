"""The process of an `arena` command, which fails its test if the arena prints a traceback."""

import re
import subprocess
import sysconfig

from arena.support.resources import PACKAGE

# Bots run from copies in the build cache, so a frame in one of these folders is never a bot's.
_OWN_FOLDERS = "|".join(re.escape(str(folder)) for folder in (PACKAGE, sysconfig.get_path("purelib")))
_OWN_TRACEBACK = re.compile(rf'(?m)^Exception ignored|\ATraceback|File "({_OWN_FOLDERS})/[^"]+", line \d+')


def has_own_traceback(errors):
    """Say whether stderr holds a traceback of the arena's. One that is quoted from a bot does not count."""
    return bool(_OWN_TRACEBACK.search(errors))


class Command(subprocess.Popen):
    def communicate(self, *arguments, **options):
        out, err = super().communicate(*arguments, **options)
        assert "--debug" in self.args or not has_own_traceback(err or ""), err
        return out, err
