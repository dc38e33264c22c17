"""Names a class's students and teams for the teacher, so that namesakes can be told apart."""

from collections import Counter
from collections.abc import Iterable

from arena.classroom.students import Student
from arena.people import competitors
from arena.store.people import Competitor
from arena.support.names import name_key


class Names:
    """The names of one class's students and teams. A name that two of them have is always given an ID."""

    def __init__(self, students: Iterable[Student]) -> None:
        everyone: set[Competitor] = set()
        self._accounts: dict[int, str | None] = {}
        for student in students:
            everyone.update(filter(None, (student.person, student.team)))
            if student.person:
                self._accounts[student.person.id] = student.account
        self._counts = Counter(name_key(one.name) for one in everyone)

    def in_command(self, one: Competitor) -> str:
        """Return a word by which a command finds a student or a team."""
        return self._id(one) if self._has_namesake(one) else one.name

    def in_list(self, student: Student) -> str:
        """Return a student's name, with an ID only if they have a namesake."""
        person = student.person
        return self.label(person) if person and self._has_namesake(person) else student.name

    def label(self, one: Competitor) -> str:
        """Return the name of a student or a team, with their ID."""
        return f"{one.name} ({self._id(one)})" if self._has_namesake(one) else competitors.label(one)

    def _has_namesake(self, one: Competitor) -> bool:
        return self._counts[name_key(one.name)] > 1

    def _id(self, one: Competitor) -> str:
        return one.ident or self._accounts.get(one.id) or one.account or one.email or f"#{one.id}"
