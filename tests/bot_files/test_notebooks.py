"""Notebooks that run in Jupyter run as bots, and their errors name the cell."""

import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from arena.bots.languages.notebook import as_scripts
from arena.bots.unpacking import write_files
from tests.projects import notebook


def run(folder, *cells):
    scripts, files = as_scripts(notebook(*cells).encode(), "hog.ipynb")
    write_files(files, folder)
    return subprocess.run([sys.executable, "-S", scripts[0]], cwd=folder, capture_output=True, text=True)


def test_what_jupyter_accepts_runs(tmp_path):
    done = run(
        tmp_path,
        "from __future__ import annotations",
        "# first\npip install numpy",
        "ls",
        "env = 3",
        "import math\nmath.sqrt?\n??math\n?",
        "!echo skipped \\\n    too\n%matplotlib inline",
        "%%bash\nnot python (",
        "  words = !echo a",
        "\n%%time\ndef f(x: Later):\n    %time y = x + 1\n    return y",
        "rest = (7\n%env)\ntext = '''\n!kept\n'''",
        "get_ipython().run_line_magic('load_ext', 'autoreload')\ndisplay([1])",
        "print(words, f(1), rest, text.strip(), __name__)",
    )
    assert (done.stdout, done.stderr) == ("['a'] 2 1 !kept __main__\n", "[1]\n")


def test_a_notebook_that_asks_is_told_that_it_is_not_in_jupyter(tmp_path):
    asks = "!pip install a\ntry:\n    get_ipython()\nexcept NameError:\n    print('a script')"
    assert run(tmp_path, asks).stdout == "a script\n"


def test_an_error_names_its_cell_and_line_and_the_skipped_commands(tmp_path):
    said = run(tmp_path, "%run helper.py", "\n\n!echo a \\\n b\ndecide()").stderr.splitlines()
    assert said[1:3] == ['  File "hog.ipynb, code cell 2", line 5, in <module>', "    decide()"]
    assert "`%run helper.py`" in said[-1]
    said = run(tmp_path, "a = 1", "!ls\ndef broken(:").stderr.splitlines()
    assert said[0] == '  File "hog.ipynb, code cell 2", line 2' and said[-1].startswith("SyntaxError")


def test_a_cell_that_is_too_long_for_ipython_runs_as_plain_python(tmp_path):
    assert run(tmp_path, f"table = '{'a' * 600_000}'  # why?", "!ls\nprint(len(table))").stdout == "600000\n"


@given(st.text(" \n\t\\%!?=,;/'\"(a\0\f>.", max_size=30))
def test_no_cell_crashes_the_translation(cell):
    scripts, files = as_scripts(notebook(cell).encode(), "hog.ipynb")
    compile(files[scripts[0]], scripts[0], "exec")
