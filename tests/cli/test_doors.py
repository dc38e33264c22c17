import re

from tests.conftest import ROOT


def test_neither_door_opens_a_transaction():
    files = [*ROOT.glob("arena/cli/*.py"), *ROOT.glob("arena/server/*.py")]
    assert len(files) > 20
    assert [file.name for file in files if re.search(r"\.(reading|writing)\(", file.read_text())] == []
