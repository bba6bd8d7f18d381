"""Renders a report as one HTML file that needs nothing else."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
from PIL.Image import Image

import imgml
from imgml.data.whole_files import write_whole
from imgml.reports.files import as_text


def write_page(file: Path, template: str, **content: Any) -> None:
    """`template` is a path inside the imgml package."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(imgml.__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=_percent, thousands="{:,}".format, data_url=_data_url)
    write_whole(file, [as_text(environment.get_template(template).render(version=imgml.__version__, **content))])


def _percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def _data_url(picture: Image) -> str:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=88, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
