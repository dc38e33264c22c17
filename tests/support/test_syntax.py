import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.support.syntax import parse_python


@pytest.mark.parametrize("source", ["def broken(:", b"\0", b"\xff", "(" * 1000])
def test_what_is_not_python_has_no_tree(source):
    assert parse_python(source) is None


def test_threads_can_parse_at_once():
    """A garbage collection lets another thread run in the middle of a tree."""
    both = threading.Barrier(2)

    def parse(depth):
        if depth:  # Python notices the overlap only if the threads' stacks differ
            return parse(depth - 1)
        both.wait()
        return [len(parse_python("x = [[1]]\n" * 20).body) for _ in range(3)]

    thresholds, pause = gc.get_threshold(), lambda *_: time.sleep(0.001)
    gc.set_threshold(20, 10**6, 10**6)
    gc.callbacks.append(pause)
    try:
        with ThreadPoolExecutor(2) as threads:
            assert list(threads.map(parse, (0, 5))) == [[20] * 3] * 2
    finally:
        gc.callbacks.remove(pause)
        gc.set_threshold(*thresholds)
