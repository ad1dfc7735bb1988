"""Parse a file of XML that a stranger may have written."""

import re
from pathlib import Path
from xml.etree import ElementTree

XML_ERRORS = (ElementTree.ParseError, ValueError, LookupError)


def parse_xml(path: Path, max_megabytes: int) -> ElementTree.Element:
    """Raises one of the XML_ERRORS."""
    if path.stat().st_size > max_megabytes * 10**6:
        raise ValueError(f"larger than the limit of {max_megabytes} MB")
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise ValueError("it defines entities, which can grow without limit")
    # The parser does not know encodings such as GBK and Shift JIS, so Python decodes what is declared.
    declared = re.match(rb"""<\?xml[^>]*encoding=["']([\w-]+)""", content)
    if declared is None:
        return ElementTree.fromstring(content)
    text = content.decode(declared[1].decode())
    if "<!ENTITY" in text:
        raise ValueError("it defines entities, which can grow without limit")
    return ElementTree.fromstring(text)


def starts_with_tag(path: Path, tag: str) -> bool:
    with path.open("rb") as file:
        start = file.read(500).replace(b"\0", b"")
    first = re.search(rb"<(\w+)", start)
    return first is not None and first[1].decode() == tag
