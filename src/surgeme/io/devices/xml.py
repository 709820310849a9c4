"""XML from an untrusted file."""

from pathlib import Path
from typing import TYPE_CHECKING

from surgeme.core.errors import InputError
from surgeme.io.text import read_text

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def read_xml(path: Path) -> Element:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        return ElementTree.fromstring(read_text(path).lstrip())
    except (ElementTree.ParseError, DefusedXmlException) as error:
        raise InputError(f"is not whole, plain XML ({error}). Save it again.", path) from None
