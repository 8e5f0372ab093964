"""The zip archive of XML parts that an office file is."""

import io
import posixpath
import zipfile
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from agent_cli.documents.content import UnreadableError
from agent_cli.documents.readers import limits

# Office wraps a locked file in the older container, in a stream of this name.
_LOCKED_STREAM = "EncryptedPackage".encode("utf-16-le")


class Package(zipfile.ZipFile):
    def __init__(self, data: bytes) -> None:
        self.fp = None  # `ZipFile.__del__` looks for it.
        refuse_if_locked(data)
        super().__init__(io.BytesIO(data))
        size = sum(part.file_size for part in self.infolist())
        limits.check_size(size, limits.MAX_UNPACKED_BYTES, "unpacks to")

    def bytes_of(self, name: str) -> bytes:
        """Empty for a part that is missing."""
        return self.read(name) if name in self.NameToInfo else b""

    def xml(self, name: str) -> Any:
        return parse_xml(self.bytes_of(name))

    def links(self, name: str) -> dict[str, tuple[str, str]]:
        """By id, the type and the name of each part that this one refers to."""
        folder, base = posixpath.split(name)
        return {
            link.get("Id"): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in self.xml(posixpath.join(folder, "_rels", f"{base}.rels"))
        }

    def linked(self, name: str, kind: str) -> list[str]:
        return [part for each, part in self.links(name).values() if each == kind]


def refuse_if_locked(data: bytes) -> None:
    if not data.startswith(b"PK") and _LOCKED_STREAM in data:
        raise UnreadableError(limits.LOCKED)


def parse_xml(data: bytes) -> Any:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(data or b"<none/>", parser)


def kind_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str = "val") -> str:
    """In any namespace, as strict files have their own. Empty where either is missing."""
    if element is not None:
        for key, value in element.items():
            if key == name or key.endswith(f"}}{name}"):
                return str(value)
    return ""


def link_id(element: Any) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def is_on(switch: Any) -> bool:
    """Of an element such as `<strike/>`, which `val="0"` turns off."""
    return switch is not None and attribute(switch) not in ("0", "false", "off")
