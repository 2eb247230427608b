"""The HTTP API as Python methods, one for each endpoint."""

import hashlib
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError

from inkdigit import protocol
from inkdigit.client.connection import BRIEF, PATIENT, Connection, Unreachable, explained
from inkdigit.errors import InkdigitError
from inkdigit.protocol import (
    Correction,
    CorrectionInfo,
    Dataset,
    Evaluation,
    Job,
    JobRequest,
    Mistake,
    ModelInfo,
    Sample,
    Status,
)

if TYPE_CHECKING:
    from inkdigit.data import Samples
    from inkdigit.model import Model

_RECONNECT_SECONDS = 0.5
_adapter = cache(TypeAdapter)


class Api:
    """Every method is thread-safe, and raises `Unreachable` or `Refused` if the call fails."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._connection = Connection(url, token)
        self.url = self._connection.url

    @property
    def token(self) -> str:
        """The token in use, or "" if none was found."""
        return self._connection.token

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def status(self, timeout: float = BRIEF) -> Status:
        """Our role, the promoted model and the number of corrections."""
        return self._ask(Status, "GET", "/status", timeout=timeout)

    # Models

    def models(self) -> list[ModelInfo]:
        """Newest first. The bundled `default` is always among them."""
        return self._ask(list[ModelInfo], "GET", "/models")

    def model_info(self, name: str, timeout: float = BRIEF) -> ModelInfo:
        return self._ask(ModelInfo, "GET", _path("models", name), timeout=timeout)

    def download(self, model: str | ModelInfo) -> bytes:
        """A model's file, checked against its hash."""
        info = self.model_info(model) if isinstance(model, str) else model
        content = self._connection.call("GET", _path("models", info.name, "file"))
        if hashlib.sha256(content).hexdigest() != info.sha256:
            raise InkdigitError(f"{info.name}: the download does not match its hash. Try again.")
        return content

    def push(self, model: Model | Path | str | bytes, name: str) -> ModelInfo:
        """Upload a model under a name that is not yet taken."""
        if isinstance(model, Path | str):
            model = Path(model)
        elif not isinstance(model, bytes):
            model = model.to_bytes()
        content = _within(protocol.MAX_MODEL_BYTES, model, name)
        return self._ask(ModelInfo, "POST", "/models", query={"name": name}, content=content)

    def promote(self, name: str) -> ModelInfo:
        """Make this the model that clients read with."""
        return self._ask(ModelInfo, "POST", _path("models", name, "promote"))

    def roll_back(self) -> ModelInfo:
        """Undo the last promotion, and return the model that is promoted now."""
        return self._ask(ModelInfo, "POST", "/rollback")

    def delete_model(self, name: str) -> None:
        self._connection.call("DELETE", _path("models", name))

    # Data sets

    def datasets(self) -> list[Dataset]:
        """The bundled `mnist`, then the uploads, newest first."""
        return self._ask(list[Dataset], "GET", "/datasets")

    def upload_dataset(
        self,
        data: Samples | Path | str | bytes,
        name: str | None = None,
        *,
        label_column: str | int | None = None,
        shape: str | None = None,
        transposed: bool = False,
    ) -> Dataset:
        """Upload samples, or a CSV file or zip of pictures. Bytes need the file's `name`."""
        from inkdigit.data import Samples, load_samples, packed

        if isinstance(data, Path | str):
            data = Path(data)
            name = name or data.name
            data = load_samples(data) if data.is_dir() else data
        if isinstance(data, Samples):
            name, data = (name or Path(data.name).name) + packed.SUFFIX, packed.pack(data)
        query = {
            "name": name,
            "label_column": label_column,
            "shape": shape,
            "transposed": transposed,
        }
        content = _within(protocol.MAX_DATASET_BYTES, data, name or "data")
        return self._ask(
            Dataset, "POST", "/datasets", query=query, content=content, timeout=PATIENT
        )

    def preview(self, dataset: str) -> list[Sample]:
        """A few samples from all through a data set, as they were understood."""
        return self._ask(list[Sample], "GET", _path("datasets", dataset, "preview"))

    def delete_dataset(self, dataset: str) -> None:
        self._connection.call("DELETE", _path("datasets", dataset))

    # Jobs

    def submit(self, **fields: Any) -> Job:
        """Queue a training job. The fields are those of `protocol.JobRequest`."""
        with explained():
            request = JobRequest(**fields)
        return self._ask(Job, "POST", "/jobs", json=request.model_dump(exclude_defaults=True))

    def jobs(self, limit: int = 50) -> list[Job]:
        """Newest first, without their curves."""
        return self._ask(list[Job], "GET", "/jobs", query={"limit": limit})

    def job(self, job: int) -> Job:
        return self._ask(Job, "GET", _path("jobs", job))

    def watch(self, job: int, patience: float = 60.0) -> Iterator[Job]:
        """The job at each change until it ends, through outages of up to `patience` seconds."""
        heard = None
        while True:
            try:
                with self._connection.stream("GET", _path("jobs", job, "events")) as events:
                    for line in events.iter_lines():
                        heard = time.monotonic()
                        if line.startswith("data:"):
                            yield (state := Job.model_validate_json(line.removeprefix("data:")))
                            if state.ended:
                                return
            except Unreachable:
                if heard is None or time.monotonic() - heard > patience:
                    raise
            time.sleep(_RECONNECT_SECONDS)

    def wait(self, job: int) -> Job:
        """The job once it has ended, well or badly."""
        return next(state for state in self.watch(job) if state.ended)

    def cancel(self, job: int) -> Job:
        return self._ask(Job, "POST", _path("jobs", job, "cancel"))

    def resume(self, job: int) -> Job:
        """Queue a cancelled or failed job again, to go on from its checkpoint."""
        return self._ask(Job, "POST", _path("jobs", job, "resume"))

    def delete_job(self, job: int) -> None:
        """Forget a job that has ended, with its checkpoint. Its model stays."""
        self._connection.call("DELETE", _path("jobs", job))

    def evaluation(self, job: int) -> Evaluation:
        return self._ask(Evaluation, "GET", _path("jobs", job, "evaluation"))

    def mistakes(
        self, job: int, truth: str | None = None, answer: str | None = None
    ) -> list[Mistake]:
        """The worst mistakes of a job's model, or those in one cell of its confusion matrix."""
        query = {"truth": truth, "answer": answer}
        return self._ask(list[Mistake], "GET", _path("jobs", job, "mistakes"), query=query)

    # Corrections

    def send_correction(self, correction: Correction) -> CorrectionInfo:
        body = correction.model_dump(mode="json")
        return self._ask(CorrectionInfo, "POST", "/corrections", json=body, timeout=BRIEF)

    def corrections(self, limit: int = 100, offset: int = 0) -> list[CorrectionInfo]:
        """Newest first."""
        query = {"limit": limit, "offset": offset}
        return self._ask(list[CorrectionInfo], "GET", "/corrections", query=query)

    def correction_picture(self, correction: str) -> bytes:
        return self._connection.call("GET", _path("corrections", correction, "picture"))

    def delete_correction(self, correction: str) -> None:
        self._connection.call("DELETE", _path("corrections", correction))

    def _ask[T](self, answer: type[T], method: str, path: str, **options: Any) -> T:
        body = self._connection.call(method, path, **options)
        try:
            return _adapter(answer).validate_json(body)  # type: ignore[arg-type]
        except ValidationError as error:  # such as a wireless network's log-in page
            problem = "what answers is not an inkdigit server. Check the address."
            raise Unreachable(f"{self.url}: {problem}") from error


def _path(*parts: str | int) -> str:
    # Dots are quoted too, or a name of ".." would climb the path.
    return "".join("/" + quote(str(part) or " ", safe="").replace(".", "%2E") for part in parts)


def _within(limit: int, source: Path | bytes, name: str) -> bytes:
    size = source.stat().st_size if isinstance(source, Path) else len(source)
    if size > limit:
        raise InkdigitError(f"{name}: {protocol.too_large(limit)}")
    return source.read_bytes() if isinstance(source, Path) else source
