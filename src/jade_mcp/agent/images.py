"""`view_image`: a picture or a PDF page from the workspace, for a model with vision."""

import base64
import io
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from pydantic import Field

from jade_mcp.agent.toolbox import OfferedTool, ToolRequest, ToolResult
from jade_mcp.errors import BadArgument, Forbidden
from jade_mcp.tools.arguments import Arguments
from jade_mcp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from PIL.Image import Image

_LONGEST_SIDE = 1536
# Pillow hands some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_SCHEMA = {
    "type": "object",
    "properties": {
        "path": {"type": "string", "description": "File"},
        "page": {"type": "integer", "description": "Of a PDF; default 1"},
    },
    "required": ["path"],
}


class _ViewArguments(Arguments):
    path: str
    page: int = Field(1, ge=1)


def image_tool(workspace: Workspace) -> OfferedTool:
    description = "Look at an image, or at one page of a PDF."
    return OfferedTool("view_image", description, _SCHEMA, partial(_view, workspace), needs_vision=True)


def _view(workspace: Workspace, request: ToolRequest) -> ToolResult:
    arguments = _ViewArguments.parse(request.arguments)
    path = workspace.resolve(arguments.path)
    found = workspace.state_of(path)
    if found is None or found.is_link:
        raise workspace.missing(path)
    if found.data.lstrip().startswith(b"%PDF-"):
        picture, about = _page_of(path, found.data, arguments.page)
    else:
        picture, about = _picture_in(path, found.data)
    return ToolResult(f"{path} · {about} · it follows as an image", images=[_data_url(picture)])


def _picture_in(path: str, data: bytes) -> tuple["Image", str]:
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=_FORMATS))
    except UnidentifiedImageError:
        raise Forbidden(f"{path} is not a PDF, nor an image in one of {', '.join(_FORMATS)}") from None
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise Forbidden(f"cannot read the image {path}: {error}") from None
    return picture, f"{picture.width}×{picture.height}"


def _page_of(path: str, data: bytes, number: int) -> tuple["Image", str]:
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            if number > len(document):
                raise BadArgument(f"{path} has no page {number}: its last is {len(document)}")
            page = document[number - 1]
            picture = page.render(scale=_LONGEST_SIDE / max(page.get_size())).to_pil().copy()
            return picture, f"page {number} of {len(document)}"
    except pypdfium2.PdfiumError as error:
        raise Forbidden(f"cannot read the PDF {path}: {error}") from None


def _data_url(picture: "Image") -> str:
    from PIL import Image

    picture = picture.convert("RGBA")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    # Servers drop transparency, which would leave dark lines on black.
    flat = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    saved = io.BytesIO()
    flat.save(saved, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(saved.getvalue()).decode()}"
