import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.records.protocol import encode, parse_answer
from arena.records.remarks import BoardMark, Remark, remark_in
from arena.runner.referee.output import Log

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
KEYS = st.sampled_from(["at", "text"]) | st.text()
ANYTHING = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=8)


def test_what_is_usable_is_kept_as_plain_text():
    answer = {
        "note": "too\n\x1b[2Jrisky" + "!" * 999,
        "metrics": {"depth": 3, "sure": True, "name": "x", "huge": 10**400},
        "marks": [7, "tank", {"at": 9, "text": "threat"}, [1], 2.5],
    }
    remark = remark_in(answer, seat=1, turn=4)
    assert remark.note.startswith("too \\x1b[2Jrisky!") and len(remark.note) == 201
    assert remark == Remark(
        1, 4, remark.note, {"depth": 3.0}, [BoardMark(7), BoardMark("tank"), BoardMark(9, "threat")]
    )
    assert remark_in({"note": None, "metrics": [1], "marks": {}}, 0, 1) is None


@given(ANYTHING, ANYTHING, ANYTHING)
def test_no_remark_spoils_its_answer(note, metrics, marks):
    answer = parse_answer(json.dumps({"index": 1, "note": note, "metrics": metrics, "marks": marks}).encode())
    assert answer["index"] == 1
    assert encode(remark_in(answer, 0, 1)).decode().isprintable()


@pytest.mark.parametrize("note", [b"caf\xe9", b"\\ud800", b"a\tb"])
def test_nor_does_broken_text(note):
    assert encode(remark_in(parse_answer(b'{"index": 1, "note": "%s"}' % note), 0, 1).note)


def test_a_games_remarks_are_bounded():
    log = Log(kb=1)
    for _ in range(1000):
        log.add_remark({"note": "x" * 200}, 0)
    assert 8000 < len(encode(log.remarks)) < 9000
