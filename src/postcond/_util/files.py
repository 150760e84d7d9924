"""The names and kinds of files, and writing them so that a crash leaves the old one or the new one."""

import os
from pathlib import Path


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a socket or a device. Reading one can wait for ever."""
    return not (path.is_file() or path.is_dir()) and path.exists()


def unpacked_name(name: str) -> str:
    """A file's name without `.gz`, which says nothing about what it holds."""
    return name[:-3] if name[1:].lower().endswith(".gz") else name


def unpacked_path(path: Path) -> Path:
    """The same for a path, whose `suffix` and `stem` then tell the file's kind and name."""
    return path.parent / unpacked_name(path.name)


def plain_or_packed(path: Path) -> Path:
    """The file that is looked for by name, or the same with `.gz` if only that one is there."""
    packed = (path.parent / f"{path.name}{ending}" for ending in (".gz", ".GZ"))
    return path if path.exists() else next(filter(Path.is_file, packed), path)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file in one step, making its folder if need be. A link's target is replaced, not the link."""
    if is_stream(path):
        path.write_bytes(content)  # a pipe or /dev/null cannot be replaced
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
