"""A contest with no background work, in which a test decides what each check finds."""

from arena.bots import read_upload
from arena.contest import checker, uploads
from arena.contest.settings import read_contest
from arena.people import entries, tokens
from arena.records.check_report import CheckReport
from arena.store import bots, submissions
from arena.store import people as stored
from arena.store.tables import now


class StagedContest:
    def __init__(self, workspace):
        self.workspace, self.contest = workspace, read_contest(None)
        self.tokens = [tokens.issue_token(workspace, name) for name in ("Ann", "Bo")]
        self.ann, self.bo = (tokens.holder(workspace, token) for token in self.tokens)

    def change(self, competitor, **facts):
        with self.workspace.db.writing() as sql:
            changed = stored.change_competitor(sql, competitor, **facts)
            entries.update(sql, changed.id, self.contest)
            return changed

    def enqueue(self, competitor, name, source="pass", at=None):
        with self.workspace.db.writing() as sql:
            name = uploads.name_for(sql, competitor, "battle", name)
            bot = read_upload("bot.py", source.encode(), name)
            return submissions.enqueue(
                sql, competitor.id, "battle", bot, at or now(), member_id=competitor.member_id
            )

    def conclude(self, submission, report=None):
        with self.workspace.db.writing() as sql:
            checker.conclude(sql, submission, report or CheckReport(True, "It works."), self.contest)
            return submissions.submissions_of(sql, submission.competitor_id, submission.id)[0]

    def passes(self, competitor, name, source="pass", at=None):
        submission = self.conclude(self.enqueue(competitor, name, source, at))
        with self.workspace.db.reading() as sql:
            return bots.find(sql, "battle", submission.name, submission.version)

    def organisers_bot(self, name):
        with self.workspace.db.writing() as sql:
            return bots.submit(sql, "battle", read_upload(f"{name}.py", b"# the organiser's"))

    def in_play(self):
        with self.workspace.db.reading() as sql:
            return [version.label for version in bots.active(sql, "battle") if not version.house]
