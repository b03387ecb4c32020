"""What a stage contributes to the page. All of it is plain text, which the page escapes."""

from typing import Literal

from msgspec import Struct, field


class Text(Struct, frozen=True, tag=True):
    text: str
    style: Literal["paragraph", "heading"] = "paragraph"


class Table(Struct, frozen=True, tag=True):
    caption: str
    header: list[str]
    rows: list[list[str]]
    folded: bool = False


class Picture(Struct, frozen=True, tag=True):
    file: str  # under the figures' folder
    caption: str
    inches: tuple[float, float]


class Alarm(Struct, frozen=True):
    title: str
    detail: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.title}. {self.detail} What to do: {self.remedy}"


class Chapter(Struct):
    """Findings and alarms also go into Git, so they never name a row."""

    title: str
    blocks: list[Text | Table | Picture] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
