"""Pages, tables and exam covers with known truth, as a phone or a scanner would show them."""

import io
from dataclasses import dataclass, field, replace
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.data.synthesis import Stock, handwrite
from inkdigit.reading import Field, Sum
from inkdigit.vision.sheet import corners_of, moved

PENS = [(25, 25, 30), (30, 45, 140), (20, 60, 170), (185, 35, 40), (25, 110, 60), (110, 110, 115)]
PRINT = (30, 30, 30)
LABELS = ["Name", "Total", "Week", "Meter", "Round", "Marks", "Team", "Amount", "Date", "Count"]
COVER_FIELDS = [
    Field("student", (300, 270, 448, 66), "#######"),
    *(Field(f"q{n + 1}", (230 + 130 * n, 520, 130, 84), "0..25") for n in range(4)),
    Field("total", (750, 520, 130, 84), "0..100"),
]
COVER_SUMS = [Sum(("q1", "q2", "q3", "q4"), "total")]


@dataclass(frozen=True)
class Truth:
    text: str
    corners: np.ndarray  # (4, 2)
    cell: tuple[int, int] | None = None  # row and column
    field: str | None = None
    ink: np.ndarray | None = None  # before it went on the paper


@dataclass
class Sheet:
    """A flat sheet that is being written on."""

    stock: Stock
    random: Random
    size: tuple[int, int] = (1000, 1400)
    truths: list[Truth] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.image = Image.new("RGB", self.size, (250, 250, 247))
        self.draw = ImageDraw.Draw(self.image)
        self.pen = self.random.choice(PENS)

    def ink(self, text: str, height: float, widest: float = 1e9) -> np.ndarray:
        ink = handwrite(text, self.stock, self.random, round(height))
        x, y, width, high = cv2.boundingRect((ink > 40).view(np.uint8))
        ink = ink[y : y + high, x : x + width]
        if width > widest:  # people write narrower and a little lower to fit a box
            size = round(widest), round(high * (widest / width) ** 0.5)
            ink = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
        return ink

    def put(self, ink: np.ndarray, x: float, y: float, text: str | None = None, **place) -> None:
        """Lay ink with its middle at x, y, and note it if it is the number `text`."""
        left, top = round(x - ink.shape[1] / 2), round(y - len(ink) / 2)
        self.image.paste(self.pen, (left, top), Image.fromarray(ink))
        if text:
            self.truths.append(
                Truth(text, corners_of(left, top, *ink.shape[::-1]), ink=ink, **place)
            )

    def fill(self, text: str, box: tuple[float, ...], **place) -> None:
        """Write in a cell, carelessly enough that some digits cross its borders."""
        x, y, width, height = box
        ink = self.ink(text, height * self.random.uniform(0.45, 0.72), 0.84 * width)
        dx, dy = (
            self.random.gauss(0, 0.22) * (room - side)
            for room, side in zip(box[2:], ink.shape[::-1], strict=True)
        )
        reach = (width - ink.shape[1]) / 2 + 0.2 * min(ink.shape)  # further is another cell's
        dx = min(max(dx, -reach), reach)
        dy += self.random.choice([0] * 11 + [0.22 * height])
        self.put(ink, x + width / 2 + dx, y + height / 2 + min(dy, 0.3 * height), text, **place)

    def type(self, text: str, x: float, y: float, size: float, anchor: str = "lm") -> None:
        self.draw.text((x, y), text, PRINT, ImageFont.load_default(size), anchor)

    def rule(
        self, start: tuple[float, float], end: tuple[float, float], by_hand: bool = False
    ) -> None:
        if not by_hand:
            self.draw.line([start, end], PRINT, 2)
            return
        along = np.linspace(0, 1, 40)[:, None]
        ends = np.array([start, end]) + [[self.random.uniform(-5, 5) for _ in "xy"] for _ in "ab"]
        sway = sum(
            np.sin(along * self.random.uniform(3, 14) + self.random.uniform(0, 6)) for _ in "abc"
        )
        self.draw.line(
            (ends[0] + along * (ends[1] - ends[0]) + 1.3 * sway).ravel().tolist(), self.pen, 3
        )

    def ruling(self, pitch: int, squared: bool) -> None:
        colour = self.random.choice([(190, 205, 228), (205, 205, 210), (178, 196, 222)])
        for y in range(pitch, self.size[1], pitch):
            self.draw.line([(0, y), (self.size[0], y)], colour, 2)
        for x in range(pitch, self.size[0], pitch) if squared else [45]:
            self.draw.line([(x, 0), (x, self.size[1])], colour if squared else (235, 170, 175), 2)


def some_number(random: Random, longest: int = 5) -> str:
    def digits(most: int) -> str:
        return "".join(random.choices("0123456789", k=random.randint(1, most)))

    kind = random.random() if longest > 2 else 1
    if kind < 0.1:
        return f"{digits(2)}{random.choice('.,')}{digits(longest - 3 or 1)}"
    return f"-{digits(2)}" if kind < 0.15 else digits(longest)


def notes(stock: Stock, random: Random) -> Sheet:
    """Lines of numbers of mixed sizes, some after a word, on plain, ruled or squared paper."""
    sheet = Sheet(stock, random, (1000, random.choice([700, 1400])))
    if (paper := random.choice(["plain", "plain", "ruled", "squared"])) != "plain":
        sheet.ruling(random.randint(26, 44), paper == "squared")
    if random.random() < 0.4:
        sheet.type(f"Readings for week {random.randint(1, 52)} of 2031", 80, 60, 30)
    usual, y = random.uniform(24, 60), 150.0
    while y < sheet.size[1] - 110 and len(sheet.truths) < 30:
        height, x = usual * random.choice([1, 1, 1, 0.8, 1.4]), random.uniform(80, 160)
        for place in range(5):
            is_word = place == 0 and random.random() < 0.25
            text = random.choice(LABELS) if is_word else some_number(random)
            ink = sheet.ink(text, height)
            if x + ink.shape[1] > 940:
                break
            sheet.put(
                ink,
                x + ink.shape[1] / 2,
                y + random.gauss(0, 0.06 * height),
                None if is_word else text,
            )
            x += ink.shape[1] + height * random.uniform(1.5, 3.5)
        y += usual * random.uniform(2.1, 3.4)
    return sheet


def table(stock: Stock, random: Random) -> Sheet:
    """A printed or hand-drawn grid with a header and some empty cells."""
    sheet = Sheet(stock, random, (1000, random.choice([800, 1400])))
    by_hand = random.random() < 0.35
    if by_hand and random.random() < 0.3:
        sheet.ruling(30, squared=random.random() < 0.5)
    rows, columns, height = random.randint(3, 8), random.randint(2, 6), random.uniform(48, 74)
    shares = np.cumsum([0] + [random.uniform(1, 1.5) for _ in range(columns)])
    xs = 80 + shares / shares[-1] * min(840, 220 * columns)
    ys = 140 + height * np.arange(rows + 1)
    sheet.type(f"Score sheet {random.randint(1, 30)}", 80, 80, 32)
    for x in xs:
        sheet.rule((x, ys[0]), (x, ys[-1]), by_hand)
    for y in ys:
        sheet.rule((xs[0], y), (xs[-1], y), by_hand)
    for column, (x, width) in enumerate(zip(xs, np.diff(xs), strict=False)):
        sheet.type(random.choice(LABELS), x + width / 2, ys[0] + height / 2, 24, "mm")
        for row in range(1, rows):
            if random.random() > 0.15:
                text = some_number(random, 4 if width > 2.4 * height else 2)
                sheet.fill(text, (x, ys[row], width, height), cell=(row, column))
    return sheet


def boxes(stock: Stock, random: Random) -> Sheet:
    """Rows of one-digit boxes, joined or apart, as forms have for identifiers."""
    sheet = Sheet(stock, random, (1000, 700))
    side, gap = random.randint(48, 66), random.choice([0, 0, 10, 16])
    sheet.type("Write one digit in each box", 80, 70, 30)
    for y in range(150, 560, 170):
        sheet.type(random.choice(LABELS), 80, y + side / 2, 26)
        for column in range(random.randint(4, 8)):
            x = 230 + column * (side + gap)
            sheet.draw.rectangle((x - 1, y - 1, x + side, y + side * 1.2), outline=PRINT, width=2)
            if random.random() > 0.1:
                sheet.fill(str(random.randrange(10)), (x, y, side, side * 1.2), cell=(0, column))
    return sheet


def cover(stock: Stock, random: Random, filled: bool = True, error: int = 0) -> Sheet:
    """An exam's cover, whose total is wrong by `error`."""
    student = "".join(random.choices("0123456789", k=7))
    marks = [random.randint(0, 25) for _ in range(4)]
    sheet = Sheet(stock, random)
    sheet.type("Mathematics, Paper 2", 500, 110, 50, "mm")
    sheet.type("Summer term 2031. Time allowed: 90 minutes", 500, 175, 26, "mm")
    sheet.type("Student number", 100, 303, 24)
    sheet.type("For the examiner's use", 100, 420, 24)
    for x in range(300, 748, 64):
        sheet.draw.rectangle((x - 1, 269, x + 64, 336), outline=PRINT, width=2)
    for y in (460, 520, 604):
        sheet.rule((100, y), (880, y))
    for x, heading in zip(range(100, 881, 130), ["Question", *"1234", "Total", ""], strict=True):
        sheet.rule((x, 460), (x, 604))
        sheet.type(heading, x + 65, 490, 24, "mm")
    sheet.type("Mark", 165, 562, 24, "mm")
    advice = [
        "Answer all 4 questions.",
        "Each question is worth 25 marks.",
        "Show your working.",
        "Do not open this booklet until you are told to.",
    ]
    for line, text in enumerate(advice):
        sheet.type(f"{line + 1}. {text}", 100, 720 + 55 * line, 26)
    sheet.type("Page 1 of 8", 500, 1320, 20, "mm")
    if filled:
        for place, digit in enumerate(student):
            sheet.fill(digit, (300 + 64 * place, 270, 64, 66))
        sheet.truths = [Truth(student, corners_of(*COVER_FIELDS[0].box), field="student")]
        sheet.pen = PENS[3]
        for each, mark in zip(COVER_FIELDS[1:], [*marks, sum(marks) + error], strict=True):
            sheet.fill(str(mark), each.box, field=each.name)
    return sheet


def photographed(
    sheet: Sheet, turn: int | None = None, scanned: bool | None = None
) -> tuple[bytes, list[Truth]]:
    """A JPEG of the sheet, scanned or on a desk, and the truth in its pixels."""
    random, (width, height) = sheet.random, sheet.size
    scanned = random.random() < 0.25 if scanned is None else scanned
    turn = random.choice([0] * 7 + [1, 2, 3]) if turn is None else turn // 90
    zoom, margin = random.uniform(0.9, 1.5), 0 if scanned else random.choice([0.0, 0.1, 0.16])
    size = np.array([width, height]) * zoom * (1 + 2 * margin)
    flat, angle = corners_of(0, 0, width, height), random.gauss(0, 0.4 * margin + 0.012)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    shake = [
        [0 if scanned else random.uniform(-1, 1) * (15 + 300 * margin) for _ in "xy"] for _ in flat
    ]
    corners = (flat - flat.mean(0) + shake) @ rotation * zoom + size / 2
    for _ in range(turn):
        corners, size = np.stack([size[1] - corners[:, 1], corners[:, 0]], 1), size[::-1]
    matrix = cv2.getPerspectiveTransform(flat.astype(np.float32), corners.astype(np.float32))
    frame, noise = size.astype(int).tolist(), np.random.default_rng(random.getrandbits(32))
    pixels = np.full((*frame[::-1], 3), 245, np.uint8) if scanned else _desk(frame, random, noise)
    cv2.warpPerspective(
        np.asarray(sheet.image), matrix, frame, pixels, borderMode=cv2.BORDER_TRANSPARENT
    )
    if not scanned:
        pixels = cv2.multiply(pixels, _lighting(frame, random, noise), scale=1 / 255)
    pixels = cv2.GaussianBlur(pixels, (5, 5), random.uniform(0.4, 1.0))
    grain = noise.integers(0, random.randint(2, 9), pixels.shape[:2], np.uint8)
    Image.fromarray(cv2.subtract(pixels, cv2.merge([grain] * 3))).save(
        file := io.BytesIO(), "JPEG", quality=random.randint(65, 90)
    )
    return file.getvalue(), [
        replace(each, corners=moved(each.corners, matrix)) for each in sheet.truths
    ]


def _desk(frame: list[int], random: Random, noise: np.random.Generator) -> np.ndarray:
    colour = random.choice(
        [(140, 92, 50), (50, 48, 52), (150, 150, 152), (196, 160, 116), (60, 90, 130)]
    )
    wood = 1 + random.choice([0.01, 0.08]) * noise.standard_normal((frame[1] // 5, 12, 1))
    return cv2.resize((wood * colour).clip(0, 255).astype(np.uint8), frame)


def _lighting(frame: list[int], random: Random, noise: np.random.Generator) -> np.ndarray:
    light = cv2.resize(noise.uniform(0.72, 1, (3, 3)), (200, 200), interpolation=cv2.INTER_CUBIC)
    if random.random() < 0.4:  # the shadow of a hand or of the phone
        shadow = cv2.circle(
            np.zeros((200, 200)), (random.randrange(200), 200), random.randint(50, 130), (1,), -1
        )
        light *= 1 - random.uniform(0.2, 0.45) * cv2.GaussianBlur(
            shadow, (0, 0), random.uniform(0.6, 6)
        )
    tint = (255, random.uniform(240, 255), random.uniform(215, 255))
    return cv2.resize((light[..., None] * tint).clip(0, 255).astype(np.uint8), frame)
