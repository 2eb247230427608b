"""The server's models, and what came of learning from corrections."""

import math
import re
from pathlib import Path

from inkdigit.client import Client
from inkdigit.protocol import MAX_NAME_LENGTH, CorrectionInfo, Job, ModelInfo

_ON_A_PAGE = 12
_LATEST_CORRECTIONS = 18


class Shelf:
    def __init__(self, server: Client) -> None:
        self._server = server
        self.models: list[ModelInfo] = []
        self.previous: str | None = None
        self.ticked: set[str] = set()
        self.learning: Job | None = None  # the latest job that learns from corrections

    def refresh(self) -> None:
        self.previous = self._server.status().previous
        self.learning = next((job for job in self._server.jobs() if job.request.corrections), None)
        self.models = sorted(self._server.models(), key=lambda info: not info.promoted)

    @property
    def pages(self) -> int:
        return max(1, math.ceil(len(self.models) / _ON_A_PAGE))

    def page(self, number: int) -> list[ModelInfo]:
        """The promoted model, then the others from the newest."""
        first = (min(number, self.pages) - 1) * _ON_A_PAGE
        return self.models[first : first + _ON_A_PAGE]

    def add(self, file_name: str, content: bytes) -> None:
        """Named after its file, less what the server refuses, as in a browser's "mine (1)"."""
        words = re.findall(r"\w[\w.+-]*", Path(file_name).stem)
        self._server.push(content, " ".join(words)[:MAX_NAME_LENGTH] or "model")

    def compared(self) -> list[ModelInfo]:
        return [info for info in self.models if info.name in self.ticked]

    @property
    def is_learning(self) -> bool:
        return self.learning is not None and not self.learning.ended

    def follow_learning(self) -> None:
        if self.learning:
            self.learning = self._server.job(self.learning.id)
            if self.learning.ended:
                self.refresh()

    def latest_corrections(self) -> list[tuple[CorrectionInfo, bytes]]:
        """With their pictures, so that a slip can be seen and taken back before it is learnt."""
        latest = self._server.corrections(_LATEST_CORRECTIONS)
        return [(each, self._server.correction_picture(each.id)) for each in latest]

    def learnt(self) -> ModelInfo | None:
        """What that job made: None until it is done, and again once the model is deleted."""
        job = self.learning
        return next((info for info in self.models if job and info.job == job.id), None)
