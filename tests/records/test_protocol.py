import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.records.protocol import Fault, check_ready, chosen_index, parse_answer, transcript_line
from arena.records.record import LOG_KB
from arena.runner.referee.output import Log, Output
from arena.support.text import printable

LEGAL = [{"attack": 5, "with": [1]}, {"attack": 5, "with": [1, 4]}, {"pass": True}, {"move": 1, "to": 0}]

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["attack", "with", "pass", "x"]), inner),
    max_leaves=8,
)
answers = st.dictionaries(st.sampled_from(["action", "index", "ready", "other"]), values)


@pytest.mark.parametrize(
    ("line", "index"),
    [
        (b'{"action": {"with": [4, 1], "attack": 5}}', 1),
        (b' \t{ "action" : {"attack":5.0,"with":[1]} , "note": 1}\r', 0),
        (b'\xef\xbb\xbf{"action": {"pass": true}}', 2),
        (b'{"index": 3}', 3),
    ],
)
def test_an_action_is_matched_by_value(line, index):
    assert chosen_index(parse_answer(line), LEGAL) == index


@pytest.mark.parametrize(
    "answer",
    [
        {"action": {"pass": 1}},
        {"action": {"move": True, "to": False}},
        {"action": {"move": "1", "to": 0}},
        {"action": {"attack": 5, "with": [True]}},
        {"action": {"attack": 5, "with": [1, 1]}},
        {"action": {"pass": True, "extra": 0}},
        {"action": None},
        {"index": 4},
        {"index": 1.0},
        {"index": "1"},
    ],
    ids=str,
)
def test_a_look_alike_is_illegal(answer):
    with pytest.raises(Fault) as fault:
        chosen_index(answer, LEGAL)
    assert fault.value.reason == "illegal"


@pytest.mark.parametrize("depth", [10, 300, 600, 990, 5000, 400_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
@pytest.mark.parametrize("key", ["action", "index", "ready"])
def test_nesting_of_any_depth_is_a_fault_or_a_log_line(key, opening, closing, depth):
    assert survives(f'{{"{key}":{opening * depth}0{closing * depth}}}'.encode()) != "played"


@pytest.mark.parametrize("value", ["9" * 5000, "1e999", "-0", '"\\ud800"', '"\\u0000"', "Infinity"])
def test_odd_values_are_a_fault_or_a_log_line(value):
    assert survives(f'{{"action": {value}}}'.encode()) != "played"


@given(
    answers.map(lambda answer: json.dumps(answer).encode())
    | st.binary().map(lambda tail: b'{"action":' + tail)
)
def test_no_line_crashes_the_referee(line):
    assert survives(line) in ("log", "fault", "played")


def survives(line):
    if (answer := parse_answer(line)) is None:
        return "log"
    assert transcript_line(0, answer).startswith(b'{"seat":0,"from_bot":')
    for judge in (check_ready, lambda answer: chosen_index(answer, LEGAL)):
        try:
            judge(answer)
            return "played"
        except Fault as fault:
            assert len(fault.detail) < 2000 and fault.detail == printable(fault.detail)
    return "fault"


@given(
    st.lists(st.sampled_from([b'{"index": 1}\n', b"chatter\r\n", b"\n", b'{"ready": true}\r\n'])), st.data()
)
def test_output_means_the_same_however_it_is_split(lines, data):
    whole, split = Output(), Output()
    whole.add_stdout(rest := b"".join(lines))
    while rest:
        size = data.draw(st.integers(1, len(rest)))
        split.add_stdout(rest[:size])
        rest = rest[size:]
    assert (split.answers, split.log.entries(0)) == (whole.answers, whole.log.entries(0))
    assert len(whole.answers) == sum(line.startswith(b"{") for line in lines)


@given(st.lists(st.integers(1, LOG_KB * 1024), max_size=12))
def test_a_log_keeps_its_start_and_its_end(sizes):
    log, written = Log(), ""
    for log.turn, size in enumerate(sizes):
        log.add((text := "abcdefghijkl"[log.turn] * size).encode())
        written += text
    half, cut = LOG_KB * 1024 // 2, len(written) - LOG_KB * 1024
    expected = written if cut <= 0 else f"{written[:half]}\n[{cut:,} bytes cut]\n{written[-half:]}"
    assert "".join(entry.text for entry in log.entries(0)) == expected
