"""The model file: msgpack data and raw arrays, with a format version and a checksum.

docs/model-format.md gives the layout. Compiled kernels do not check bounds, so whoever reads a
model takes its arrays through `checked_array` and tests its other facts with `require`.
"""

import contextlib
import errno
import glob
import mmap
import os
import shutil
import struct
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
lazy import fcntl

import msgpack
import numpy as np

FORMAT_VERSION = 2
_MAGIC = b"SPMAXENT"
_PREAMBLE = struct.Struct("<8sIIQ")  # magic, format version, CRC-32 of the rest, header length
_ALIGNMENT = 64
_ARRAY = "__array__"
_NO_ROOM = errno.ENOSPC, errno.EFBIG, errno.EDQUOT

# Nested dicts whose values are NumPy arrays of numbers, or plain data that msgpack can hold.
State = dict[str, Any]


class ModelFileError(ValueError):
    """A saved model cannot be used."""


def require(condition: Any, fault: str) -> None:
    """Refuse the model being read unless `condition` holds."""
    if not condition:
        raise ModelFileError(f"The saved model is damaged: {fault}. Restore it or train again.")


def checked_array(
    state: State,
    name: str,
    dtype: Any,
    shape: tuple[int | None, ...],
    within: tuple[float, float] | None = None,
) -> np.ndarray:
    """`state[name]`, if it has this type and shape (None is any length).

    Its values must be in the half-open range `within`; floats with no range must be finite.
    """
    array = state[name]
    require(isinstance(array, np.ndarray) and array.dtype == dtype, f"{name} has the wrong type")
    require(
        array.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)),
        f"{name} has the wrong shape",
    )
    if array.size and within is not None:
        require(within[0] <= array.min() and array.max() < within[1], f"{name} is out of range")
    elif array.size and array.dtype.kind == "f":
        require(np.isfinite(array.min()) and np.isfinite(array.max()), f"{name} is not finite")
    return array


def checked_strings(state: State, name: str) -> list[str]:
    """`state[name]`, if it is a list of strings."""
    strings = state[name]
    require(
        isinstance(strings, list) and set(map(type, strings)) <= {str}, f"{name} is not all text"
    )
    return strings


@contextlib.contextmanager
def reading_model() -> Iterator[None]:
    """Report a missing or mistyped field as damage; spaCy misreports a KeyError as E109."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, OverflowError) as error:
        require(False, f"a field is missing or has the wrong type ({error!r})")


@contextlib.contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a temporary file's path, and move that file to `path` only if the block succeeds.

    The temporary file has the real one's name, which gzip stores and a suffix's meaning needs.
    It takes on the permissions of the file that it replaces.
    """
    path = Path(path)
    with scratch_beside(path) as folder:
        temporary = folder / path.name
        try:
            yield temporary
            with temporary.open("r+b") as file:
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno in _NO_ROOM and error.filename is None:  # a failed write names no file
                error.filename = str(path)
            raise
        keep_permissions(path, temporary)
        temporary.replace(path)


def keep_permissions(old: Path, new: Path) -> None:
    """Give `new` the mode, access lists and, where allowed, owners of `old`, if that exists."""
    with contextlib.suppress(FileNotFoundError, PermissionError):  # FAT has no modes
        found = old.stat()
        if os.name == "posix":
            for owners in (-1, found.st_gid), (found.st_uid, -1):
                with contextlib.suppress(OSError):
                    os.chown(new, *owners)
        shutil.copystat(old, new)
        os.utime(new)


@contextlib.contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A hidden, private folder for the next version of `path`, which is removed afterwards.

    So are any that killed processes left. A live process holds a lock on its own.
    """
    for stale in path.parent.glob(f".partial-{'?' * 8}-{glob.escape(path.name)}"):
        with contextlib.suppress(OSError):
            if stale.is_file():
                stale.unlink()
            elif any(stale.iterdir()):  # an empty one may be about to get its lock
                with _locked(stale):
                    shutil.rmtree(stale)
    folder = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        folder.mkdir(0o700)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # where nothing can be locked, nothing is removed either
            stack.enter_context(_locked(folder))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Raises OSError if another process has the lock. Windows deletes no open file anyway."""
    with contextlib.ExitStack() as stack:
        if os.name == "posix":
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def to_bytes(kind: str, state: State) -> bytes:
    return b"".join(encode(kind, state))


def to_file(path: Path, kind: str, state: State) -> None:
    """Save in one step: a failure leaves the old file whole, and its open maps stay valid."""
    with replacing(path) as temporary, temporary.open("wb") as file:
        write(file, kind, state)


def write(file: IO[bytes], kind: str, state: State) -> None:
    file.writelines(encode(kind, state))


def from_file(path: Path, kind: str, *, mapped: bool = False) -> State:
    """Read a model. With `mapped`, its arrays are views of the file that processes share."""
    with path.open("rb") as file:
        if mapped and path.stat().st_size:
            return from_bytes(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), kind)
        return from_bytes(file.read(), kind)


def from_bytes(data: bytes | mmap.mmap, kind: str) -> State:
    """The saved state. Its arrays are read-only views of `data`."""
    view = memoryview(data)
    require(len(view) >= _PREAMBLE.size and view[:8] == _MAGIC, "it is not a spacy_maxent file")
    _, version, checksum, header_size = _PREAMBLE.unpack_from(view)
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"The saved model has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade spacy-maxent."
        )
    require(version >= 1, "it has no format version")
    require(zlib.crc32(view[_PREAMBLE.size :]) == checksum, "it was cut short or altered")
    header_end = _PREAMBLE.size + header_size
    arrays = view[header_end + _padding(header_end) :]

    def restore(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if _ARRAY not in value:
            return {key: restore(item) for key, item in value.items()}
        dtype, shape, start, end = value[_ARRAY]
        require(np.dtype(dtype).kind in "biuf" and start % _ALIGNMENT == 0, "an array is invalid")
        return np.frombuffer(arrays[start:end], dtype).reshape(shape)

    with reading_model():
        try:
            header = view[_PREAMBLE.size : header_end]
            content = restore(msgpack.unpackb(header, strict_map_key=False))
        except ValueError, SyntaxError, RecursionError, msgpack.UnpackException:
            require(False, "its header cannot be read")
        if content["kind"] != kind:
            raise ModelFileError(f"This is a saved {content['kind']} model, not a {kind} one.")
        return content["state"]


def encode(kind: str, state: State) -> list[Any]:
    """The file as a list of buffers, so that a large model is written without a copy."""
    blocks: list[Any] = []

    def set_aside(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: set_aside(item) for key, item in value.items()}
        if not isinstance(value, np.ndarray):
            return value
        start = sum(map(len, blocks))
        blocks.append(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        blocks.append(bytes(_padding(value.nbytes)))
        return {_ARRAY: [value.dtype.str, list(value.shape), start, start + value.nbytes]}

    header = msgpack.packb({"kind": kind, "state": set_aside(state)})
    body = [header, bytes(_padding(_PREAMBLE.size + len(header))), *blocks]
    checksum = 0
    for block in body:
        checksum = zlib.crc32(block, checksum)
    return [_PREAMBLE.pack(_MAGIC, FORMAT_VERSION, checksum, len(header)), *body]


def _padding(size: int) -> int:
    return -size % _ALIGNMENT
