"""An author's own program for the rules is checked against the test vectors."""

import json
import sys

import psutil
import pytest
from click.testing import CliRunner

from arena.cli import main
from arena.errors import ArenaError
from arena.reports import exploration, rewrite, vectors
from arena.reports.rewrite import check_rewrite
from arena.sdk import load_game
from arena.support.shell import quote
from tests.replays import PIG

GAME = PIG["GAMES"][0]({"goal": 10})
# This stands in for a rewrite. It looks up the right answer, and then runs the line under test.
PROGRAM = """
import json, os, subprocess, sys, time
known = list(map(json.loads, open(sys.argv[1])))
for line in sys.stdin:
    asked = json.loads(line)
    assert list(asked) == ["rules", "state"]
    answer = next(one for one in known if one["state"] == asked["state"] and one["rules"] == asked["rules"])
    after, outcomes = answer.get("after"), answer.get("outcomes")
    {change}
    print(json.dumps(answer, sort_keys=True), flush=True)
open(sys.argv[1] + ".ended", "w").close()
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.setattr(exploration, "SEARCH_STEPS", 500)
    monkeypatch.setattr(vectors, "MOST_STATES", 40)

    def command(change="pass", game=GAME):
        vectors.write_vectors(game, known := tmp_path / "known.jsonl")
        (source := tmp_path / "my rules.py").write_text(PROGRAM.format(change=change))
        return " ".join(quote(str(word)) for word in (sys.executable, "-S", source, known))

    return command


def test_a_right_program_passes_every_vector_and_sees_its_input_end(program, tmp_path):
    rounding = "for one in outcomes or []: one['chance'] = round(one['chance'], 6)"
    passed, reached = check_rewrite(GAME, program(rounding), 30)
    assert passed == len((tmp_path / "known.jsonl").read_text().splitlines()) >= 40
    assert reached.phases == ["choose", "over", "throw"]
    assert (tmp_path / "known.jsonl.ended").exists()


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ("if after: after[1]['pot'] = 99", 'after[1].pot, after the action {"hold": true}.\nExpected: 0\n'),
        ("if after: after[0]['scores'][1] = 99", "Expected: [0, 0]\nGot:      [0, 99]\n"),
        (
            "if after: after[0]['more'] = 1",
            'after[0].more, after the action {"hold": false}.\nExpected: nothing',
        ),
        ("if after: after.append(None)", "after[2].\nExpected: nothing\nGot:      null"),
        ("if after: answer['legal'].pop()", 'legal[1].\nExpected: {"hold": true}\nGot:      nothing'),
        ("if after: answer['legal'].reverse()", 'legal[0].hold, in the action {"hold": false}.'),
        ("if after: answer['legal'][0]['hold'] = 0", "Expected: false\nGot:      0"),
        ("answer.pop('view', None)", "differs at view."),
        ("if outcomes: outcomes[2]['chance'] = 0.167", "outcomes[2].chance, for the faces [3]."),
        ("if 'winner' in answer: answer['winner'] = 2", "in the phase over, the program differs at winner."),
        ("print('thinking\\x1b')", "all else on stderr.\nIt printed: thinking\\x1b\n"),
        ("print([1])", "not a JSON object"),
        ("os.write(1, b'\\xff\\n')", "not a JSON object"),
        (
            "if after: os.write(1, b'{'); sys.exit(3)",
            "in the phase choose, the program exited with status 3.",
        ),
        ("os.write(1, b' ' * 9000); sys.stdin.read()", "bytes with no newline"),
    ],
)
def test_the_first_fault_is_shown_with_the_line_that_caused_it(program, change, told, monkeypatch):
    monkeypatch.setattr(rewrite, "LONGEST_ANSWER", 2000)
    with pytest.raises(ArenaError) as caught:
        check_rewrite(GAME, program(change), 30)
    assert told in str(caught.value)
    assert json.loads(str(caught.value).splitlines()[-1])["rules"] == GAME.rules


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals")
def test_a_crash_names_its_signal(program):
    with pytest.raises(ArenaError, match=r"At vector 1, .* crashed with signal 9 \(Killed"):
        check_rewrite(GAME, program("os.kill(os.getpid(), 9)"), 30)


def test_a_program_that_hangs_is_ended(program):
    before = psutil.Process().children(recursive=True)
    with pytest.raises(ArenaError, match=r"no answer in 0.2 s.*flush"):
        check_rewrite(GAME, program("time.sleep(60)"), 0.2)
    assert set(psutil.Process().children(recursive=True)) <= set(before)


@pytest.mark.parametrize(
    ("command", "told"), [("", "is empty"), ("'rules", "unfinished quote"), ("./absent", "cannot be run")]
)
def test_a_command_that_cannot_run_is_named(command, told):
    with pytest.raises(ArenaError, match=told):
        check_rewrite(GAME, command, 30)


def test_the_command_checks_under_the_given_rules(program):
    command = ["games", "--rewrite", program(game=load_game("battle", {"dice": 1})), "--seconds", "30"]
    passed = CliRunner().invoke(main, [*command, "--game", "battle", "--rule", "dice=1", "--json"])
    assert passed.exit_code == 0, passed.output
    assert json.loads(passed.stdout)["vectors"] >= 40
    failed = CliRunner().invoke(main, [*command, "--game", "battle"])
    assert (failed.exit_code, failed.stderr[:18]) == (1, "Error: At vector 1")
    assert "needs --game" in CliRunner().invoke(main, command).stderr
