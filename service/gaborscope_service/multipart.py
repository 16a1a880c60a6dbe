"""The parts of a multipart body, as bytes.

Starlette's form reader decodes a part without a file name as text, which is how LabVIEW sends
an image, and spools large parts to disk. So this drives the parser beneath it.
"""

from dataclasses import dataclass

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from gaborscope.errors import TooLargeError, UnreadableImageError

# Searching and slicing hold the GIL, for about a millisecond at this size. Joining does not.
_PIECE_BYTES = 2 * 2**20
_MALFORMED = (
    "The multipart body is malformed or cut off. Its lines must end in CR LF, "
    "and its boundary must be the one in the Content-Type header."
)


@dataclass
class Part:
    name: str = ""
    data: bytes = b""
    is_file: bool = False


def parse_parts(body: bytes, boundary: bytes, most: int) -> list[Part]:
    parts: list[Part] = []
    header = bytearray()
    chunks: list[bytes] = []
    ended: list[bool] = []

    def begin_part() -> None:
        if len(parts) == most:
            raise TooLargeError(f"The request has more than {most} parts. Send fewer at a time.")
        parts.append(Part())

    def end_header() -> None:
        if header.lower().startswith(b"content-disposition"):
            _, options = parse_options_header(bytes(header))
            parts[-1].name = options.get(b"name", b"").decode(errors="replace")
            parts[-1].is_file = bool(options.get(b"filename"))
        header.clear()

    def end_part() -> None:
        parts[-1].data = b"".join(chunks)
        chunks.clear()

    try:
        parser = MultipartParser(
            boundary,
            {
                "on_part_begin": begin_part,
                "on_header_field": lambda data, start, end: header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: header.extend(data[start:end]),
                "on_header_end": end_header,
                "on_part_data": lambda data, start, end: chunks.append(data[start:end]),
                "on_part_end": end_part,
                "on_end": lambda: ended.append(True),
            },
        )
        for start in range(0, len(body), _PIECE_BYTES):
            parser.write(body[start : start + _PIECE_BYTES])
    except FormParserError as error:
        raise UnreadableImageError(_MALFORMED) from error
    if not ended:
        raise UnreadableImageError(_MALFORMED)
    # Forms and Swagger send a part for a field that was left blank. An empty file is a fault.
    filled = {part.name for part in parts if part.data or part.is_file}
    return [part for part in parts if part.name in filled]
