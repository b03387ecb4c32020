"""A page with its figures drawn, as files."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from html import escape

from logitlab.analysis.files import Files
from logitlab.analysis.workspace import Crew
from logitlab.report.figures import sheet
from logitlab.report.layout import as_html
from logitlab.report.page import Drawing, Page


@dataclass(frozen=True)
class Publication:
    """Nothing is drawn until it is asked for."""

    page: Page
    crew: Crew = field(default_factory=Crew)

    @cached_property
    def _drawn(self) -> dict[Drawing, bytes]:
        drawings = self.page.drawings
        return dict(zip(drawings, self.crew.finish(drawings), strict=True))

    @cached_property
    def html(self) -> str:
        return as_html(self.page, self._drawn)

    @property
    def framed(self) -> str:
        """For a notebook, whose styles the page must leave alone."""
        # In such a frame, a link to `#part` would otherwise load the notebook itself.
        inner = escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return (
            f'<iframe title="Report" srcdoc="{inner}" '
            'style="width:100%;height:80vh;border:0"></iframe>'
        )

    @cached_property
    def figures(self) -> dict[str, bytes]:
        """PNG files, by their paths under `figures/`."""
        panels = {
            picture.file: [self._drawn[panel.drawing] for panel in picture.panels]
            for picture in self.page.pictures
        }
        several = [name for name, images in panels.items() if len(images) > 1]
        sheets = dict(
            zip(
                several,
                self.crew.finish([partial(sheet, panels[name]) for name in several]),
                strict=True,
            )
        )
        return {name: sheets.get(name, images[0]) for name, images in panels.items()}

    def files(self) -> Files:
        figures = {f"figures/{name}": content for name, content in self.figures.items()}
        return {
            "report.html": self.html.encode(),
            "report.md": self.page.markdown().encode(),
            **figures,
        }
