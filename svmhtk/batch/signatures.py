"""Beside each shard's part of a listing, a hidden note of the run that it belongs to."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from svmhtk.batch.jobs import JobList
from svmhtk.errors import listing, mismatch
from svmhtk.formats.text import read_text
from svmhtk.storage.locks import hidden_beside
from svmhtk.storage.output import is_stream, write_lines

_CAUSES = {"settings": "model, dictionary, network or flags", "list": "list"}


@contextmanager
def signing(parts: Sequence[str], jobs: JobList, settings_key: str) -> Iterator[None]:
    """Sign the parts when they have been written."""
    yield
    whole_list = hashlib.sha256()
    for entry in jobs.entries(of_all_shards=True):
        whole_list.update(ascii(tuple(entry)).encode())
    signature = json.dumps({"settings": settings_key, "list": whole_list.hexdigest()[:32]})
    for part in parts:
        if not is_stream(part):
            write_lines(hidden_beside(part, "run"), [signature])


def require_one_run(parts: Sequence[str]) -> None:
    """Refuse shards of different runs. An unsigned part, such as a retry's, may join any."""
    signatures = {part: signature for part in parts if (signature := _signature_of(part))}
    for cause, meaning in _CAUSES.items():
        by_value: dict[str, list[str]] = {}
        for part, signature in signatures.items():
            by_value.setdefault(str(signature.get(cause)), []).append(part)
        if len(by_value) > 1:
            fewest, *_, most = sorted(by_value.values(), key=len)
            found = f"another {meaning} than in {listing(most)} (run the stale shards again)"
            raise mismatch(listing(fewest), "the shards of one run", found)


def _signature_of(part: str) -> dict[str, str] | None:
    try:
        return dict(json.loads(read_text(hidden_beside(part, "run"))))
    except (OSError, ValueError, TypeError):
        return None
