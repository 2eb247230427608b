"""The app's link to the server: what it last heard, and the models it can read with."""

from contextlib import suppress

from inkdigit.client import Client, Unreachable
from inkdigit.errors import InkdigitError
from inkdigit.model import Model, load
from inkdigit.protocol import Status

PROMOTED = ""  # in place of a model's name: whichever is promoted


class Link:
    """Reading never waits for the server. Only `refresh` and the methods that say so ask it."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.status: Status | None = None
        self.trouble: Exception | None = None
        self.waiting = 0
        self._promoted: Model | None = None
        self.names: list[str] = []

    def refresh(self) -> None:
        """Send waiting corrections, and notice an outage or a newly promoted model."""
        try:
            self.status, self.trouble = self.client.sync(), None
        except (InkdigitError, OSError) as error:
            self.trouble = error
        with suppress(InkdigitError, OSError):
            self._promoted = self.client.model(refresh=False)
        self.waiting = self.client.waiting

    @property
    def promoted_name(self) -> str | None:
        return self.status.promoted.name if self.status else None

    @property
    def promoted_classifier(self) -> str | None:
        """The promoted model's name, if it takes every mark for a digit."""
        return self.promoted_name if self.status and not self.status.promoted.is_line else None

    @property
    def is_owner(self) -> bool:
        return self.status is not None and self.status.role == "owner"

    def model(self, name: str = PROMOTED) -> Model:
        """The bundled model stands in until a promoted one has been fetched."""
        if name == PROMOTED:
            return self._promoted or load()
        return self.client.model(name, refresh=False)

    def refresh_names(self) -> None:
        """While the server is down, the models that it last listed stay on offer."""
        with suppress(Unreachable):
            self.names = [info.name for info in self.client.models()]
