from contextlib import closing

import pytest

from arena.store.workspace import Workspace
from tests.staged import StagedContest


@pytest.fixture
def stage(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        yield StagedContest(workspace)
