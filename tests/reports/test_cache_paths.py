from pathlib import Path

import pytest

from arena.reports.cache_paths import hidden_in_text

CACHE = "/srv/summer cup/cache"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (f'File "{CACHE}/bot-87d2-85ce/./a/b.py", line 5', 'File "a/b.py", line 5'),
        (f'File "{CACHE}/python-f74e/lib/python3.11/site-packages/arena/sdk.py"', 'File "arena/sdk.py"'),
        ('File "/opt/arena/lib/python3.12/site-packages/numpy/x.py"', 'File "numpy/x.py"'),
        ("at decide (/scratch/worker-1/arena/bot-87d2-85ce/bot.js:3:9)", "at decide (bot.js:3:9)"),
        ("a score of 3/4, in /tmp/notes", "a score of 3/4, in /tmp/notes"),
    ],
)
def test_a_log_names_no_folder_of_the_servers(written, shown):
    assert hidden_in_text(written, Path(CACHE)) == shown
