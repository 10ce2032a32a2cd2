"""All that one start of the app keeps for teaching."""

import threading

from hybrid.review.session import ReviewSession
from hybrid.review.teaching.jobs import BackgroundJob
from hybrid.review.teaching.lesson import Lesson


class Teacher:
    """A lesson for each domain that is drawn on, and the one training job."""

    def __init__(self, session: ReviewSession) -> None:
        self.session, self.job = session, BackgroundJob()
        self._lessons: dict[str, Lesson] = {}
        self._lock = threading.Lock()

    def lesson(self, domain: str = "") -> Lesson:
        """Without a name, that of the workspace's domain or of the run's first."""
        own = self.session.about["domain"] if self.session.is_workspace else self.session.names[0]
        name = self.session.domain(domain or own).name
        with self._lock:
            if name not in self._lessons:
                self._lessons[name] = Lesson(self.session, name)
            return self._lessons[name]
