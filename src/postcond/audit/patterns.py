"""`--pattern`: labels from the paths of a folder's files."""

import re
from collections.abc import Sequence
from pathlib import Path

from postcond._util.errors import InputError
from postcond._util.files import plain_or_packed, unpacked_path
from postcond._util.text import counted, listing, quote
from postcond.audit.columns import plain

_PIECE = re.compile(r"\{([^{}/]*)\}|\*\*/|\*|.", re.DOTALL)
_MOST_WILDCARDS = 12


class PathPattern:
    """Such as `{model}/{task}/{repeat}/result.json`. `*` is any part of a name, and `**/` any folders."""

    def __init__(self, text: str) -> None:
        self.text = text.replace("\\", "/").removeprefix("./").strip("/")
        self.fields: list[str] = []
        parts = []
        for piece in _PIECE.finditer(self.text):
            if piece[0] in "{}" or (piece[1] is not None and not re.fullmatch(r"\w+", plain(piece[1]))):
                raise InputError(f"--pattern {quote(text)}: write each field as a name in braces, such as {{model}}")
            if piece[1] is None:
                parts.append({"**/": "(?:[^/]+/)*", "*": "[^/]*"}.get(piece[0], re.escape(piece[0])))
            elif (field := plain(piece[1])) in self.fields:
                parts.append(f"(?P=f{self.fields.index(field)})")
            else:
                parts.append(f"(?P<f{len(self.fields)}>[^/]+?)")
                self.fields.append(field)
        if not parts or len(self.fields) + self.text.count("*") > _MOST_WILDCARDS:
            raise InputError(f"--pattern takes a path with up to {_MOST_WILDCARDS} fields and stars, not {quote(text)}")
        self._whole = re.compile("".join(parts), re.DOTALL)
        self._depth = self.text.count("/")

    def labels(self, path: Path, named: Path) -> dict[str, str] | None:
        """Of a file or a run's folder below the path that was named, or None if it does not match."""
        file_name = self.text.rpartition("/")[2]
        ways = [path, unpacked_path(path)]
        if path.is_dir() and plain_or_packed(path / file_name).is_file():
            ways.append(path / file_name)
        for way in ways:
            parts = way.absolute().parts[-self._depth - 1 :] if path == named else way.relative_to(named).parts
            if found := self._whole.fullmatch("/".join(parts)):
                values = (value.encode(errors="replace").decode() for value in found.groups())
                return dict(zip(self.fields, values, strict=True))
        return None

    def refusal(self, paths: Sequence[Path], found: Sequence[str]) -> InputError:
        """For when none of the files that were found has matched."""
        others = f"; there are {listing(map(quote, found), 3)}" * bool(found)
        return InputError(f"--pattern {quote(self.text)} matches no path below {listing(map(str, paths))}{others}")

    def warnings(self, paths: Sequence[Path]) -> list[str]:
        empty = [str(folder) for path in paths if path.is_dir() for folder in self._empty_folders(path)]
        lack = f"warning: no {self.text.rpartition('/')[2]} is in {counted(len(empty), 'folder')}"
        return [f"{lack}; if those are runs that crashed, they are not counted: {listing(empty)}"] * bool(empty)

    def _empty_folders(self, named: Path) -> list[Path]:
        """Those that would hold a file of a fixed name, and do not. Each may be a run that crashed."""
        folders, _, file_name = self.text.rpartition("/")
        if not folders or "**" in folders or re.search(r"[{*]", file_name):
            return []
        found = (folder / file_name for folder in sorted(named.glob("/".join("*" * self._depth))) if folder.is_dir())
        return [
            file.parent
            for file in found
            if not plain_or_packed(file).exists()
            and not any(part.startswith(".") for part in file.relative_to(named).parts)
            and self.labels(file, named) is not None
        ]
