"""Download a file, and keep it only if it is the right one."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from ..errors import InputError
from ..system.files import atomically

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Remote:
    name: str
    urls: tuple[str, ...]  # mirrors, tried in turn
    size: int | None = None
    sha256: str | None = None


def fetch(remote: Remote, folder: Path, verify: Callable[[Path], None] | None = None) -> Path:
    """The file in `folder`, downloaded if it is not there. `verify` raises ValueError for a file that it rejects."""
    path = folder / remote.name

    def check(file: Path) -> None:
        if remote.size not in (None, file.stat().st_size):
            raise ValueError(f"{file.stat().st_size:,} bytes instead of {remote.size:,}")
        if remote.sha256 and pooch.file_hash(str(file)) != remote.sha256:
            raise ValueError("the wrong SHA-256")
        if verify:
            verify(file)

    if path.exists():  # perhaps put there by hand, so it is not ours to replace
        try:
            check(path)
        except ValueError as error:
            raise InputError(f"{path} is not the right file ({error}); move it away and try again") from error
        return path

    failures = []
    for url in remote.urls:
        log.warning("Downloading %s", url)
        try:
            with atomically(path) as partial:
                pooch.HTTPDownloader(progressbar=True, chunk_size=2**18, timeout=30)(url, str(partial), None)
                check(partial)
            return path
        except requests.RequestException as error:
            failures.append(
                f"{url} ({error.response.status_code if error.response is not None else type(error).__name__})"
            )
        except ValueError as error:
            failures.append(f"{url} ({error})")
    raise InputError(f"could not get {remote.name} from {' or '.join(failures)}. If you have it, save it as {path}")
