"""The messages that server and client share, and the limits on them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

MEGABYTE = 10**6
MAX_DATASET_BYTES = 500 * MEGABYTE
MAX_MODEL_BYTES = 100 * MEGABYTE
MAX_PICTURE_BYTES = 64 * MEGABYTE
MAX_MESSAGE_BYTES = 3 * MEGABYTE
MAX_CORRECTION_SIDE = 1024
MAX_NAME_LENGTH = 64

BUNDLED_MODEL = "default"
BUNDLED_DATASET = "mnist"

Role = Literal["owner", "guest"]
JobState = Literal["queued", "running", "stopping", "done", "failed", "cancelled"]
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w .+-]*$", max_length=MAX_NAME_LENGTH)]
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]*$", max_length=255)]


class Message(BaseModel):
    """Pictures travel as base64. Unknown fields are ignored, so a newer server may add some."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Order(Message):
    """A message to the server, which refuses a misspelt field rather than pass over it."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Problem(Message):
    """The body of every error: the cause and the fix."""

    detail: str


class ModelInfo(Message):
    name: str
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    size: int = Field(description="Bytes in the file.")
    created: datetime
    promoted: bool = False
    is_line: bool = Field(description="Reads whole numbers, rather than one digit at a time.")
    alphabet: list[str]
    weights: int
    recipe: str
    metrics: dict[str, Any] = Field(description="As in the file, without the epochs' history.")
    job: int | None = Field(None, description="The job that trained it, if one did.")


class Status(Message):
    version: str
    role: Role
    promoted: ModelInfo
    previous: str | None = Field(description="The model that a roll-back would promote.")
    corrections: int


class Sample(Message):
    label: str
    picture: bytes = Field(description="PNG, dark ink on white.")


class Dataset(Message):
    id: str
    name: str
    samples: int
    classes: int
    shape: tuple[int, int] | None = Field(description="Height and width, if it is a grid.")
    counts: dict[str, int] = Field(description="Samples for each of the commonest labels.")


class JobRequest(Order):
    """What to train. With no fields at all: the default recipe on MNIST."""

    name: Name | None = Field(None, description="For the model; numbered if it is taken.")
    dataset: Name | None = Field(None, description="A data set's id; MNIST if left out.")
    test: Name | None = Field(None, description="A data set to score on.")
    hold_out: float = Field(0.1, ge=0, le=0.5, description="Share to score on, with no `test`.")
    corrections: bool = Field(False, description="Learn the corrections, not a data set.")
    writer: Text | None = Field(None, description="Only this writer's corrections.")
    start: Name | None = Field(None, description="A model to fine-tune.")
    recipe: Text | dict[str, Any] | None = Field(None, description="A name, or a whole recipe.")
    hidden: list[int] | Text | None = Field(None, description="Sizes, or a rule of thumb.")
    rate: float | None = None
    momentum: float | None = None
    epochs: int | None = None
    batch: int | None = None
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def settings(self) -> dict[str, Any]:
        """The changes to the recipe."""
        names = {"hidden", "rate", "momentum", "epochs", "batch"}
        return self.model_dump(include=names, exclude_none=True)


class Progress(Message):
    epoch: int
    epochs: int
    fraction: float = Field(description="Of the whole run, from 0 to 1.")
    loss: float
    accuracy: float
    test_accuracy: float | None
    seconds: float
    epoch_done: bool


class Job(Message):
    id: int
    state: JobState
    request: JobRequest
    role: Role = Field(description="Who submitted it.")
    created: datetime
    progress: Progress | None = None
    curve: list[Progress] = Field([], description="The run so far. Lists of jobs leave it out.")
    model: str | None = Field(None, description="The name of the result.")
    evaluated: bool = False
    error: str | None = None

    @property
    def ended(self) -> bool:
        return self.state in ("done", "failed", "cancelled")


class Mistake(Message):
    truth: str
    answer: str
    confidence: float
    picture: bytes = Field(description="PNG, dark ink on white.")


class Evaluation(Message):
    samples: int
    accuracy: float
    classes: list[str]
    confusion: list[list[int]] = Field(description="A row for each truth, a column each answer.")


class Correction(Order):
    """What a picture really says. Sent again, it replaces itself."""

    id: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")] | None = Field(
        None, description="The picture's hash if left out."
    )
    picture: bytes = Field(description="The drawing or crop, as base64.")
    text: Text = Field(description="Empty if the picture holds no number.")
    writer: Text = ""


class CorrectionInfo(Message):
    id: str
    text: str
    writer: str
    created: datetime


def explain(error: ValidationError | Any) -> str:
    """The first fault that pydantic found, in a line."""
    fault = error.errors()[0]
    place = [part for part in fault["loc"] if part not in ("body", "query", "path")]
    if not place or not isinstance(field := place[0], str):
        return "The body must be a JSON object, with the header 'Content-Type: application/json'."
    if fault["type"] == "string_pattern_mismatch":
        return f"{field}: this text is not allowed. Use letters, digits, '-' and '_'."
    return f"{field}: {fault['msg']}."


def too_large(limit: int) -> str:
    return f"the server takes at most {limit // MEGABYTE} MB here. Send something smaller."
