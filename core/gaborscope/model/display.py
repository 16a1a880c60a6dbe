"""An explanation as a notebook shows it."""

from html import escape

from gaborscope.errors import InvalidInputError
from gaborscope.images.shot import Shot
from gaborscope.model.answers import Explanation
from gaborscope.model.model import Model
from gaborscope.plots.documents import explanation_document
from gaborscope.plots.picture import Subject

# A frame keeps the document's styles to itself. Its corner can be dragged to make it taller.
_FRAME = (
    '<iframe title="Explanation" sandbox srcdoc="{}" '
    'style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>'
)


def framed(model: Model, shot: Shot, excitation: int, explanation: Explanation) -> str:
    """The shot is measured again: its reading would add a megabyte to every explanation."""
    subject = Subject.of(model, shot, explanation.shot, excitation)
    if subject.explanation != explanation:
        raise InvalidInputError("The image has changed since it was explained. Explain it again.")
    return _FRAME.format(escape(explanation_document(model, subject)))
