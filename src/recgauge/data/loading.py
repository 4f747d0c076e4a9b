"""From what a user gives to a Dataset."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recgauge.core.dataset import Dataset
from recgauge.core.errors import InputError
from recgauge.data import downloading, files
from recgauge.data.readers import reader_for
from recgauge.data.tables.assembly import Assembly
from recgauge.data.tables.frames import frame_table
from recgauge.data.tables.manifest import manifest_in, parse_manifest, read_manifest
from recgauge.data.tables.names import COLUMNS


def load_data(
    source: str | os.PathLike[str] | Mapping[str, Any] | Dataset | None = None, **parts: Any
) -> Dataset:
    """Read a folder, a file, an archive, a `dataset.toml`, a public set by name, or `demo`.

    Data frames (Polars or pandas) go in a dict or in the keywords `items`, `events`, `users` and
    `media`, beside any top-level setting of dataset.toml:

        load_data(items=products, events=orders, noun="book", rating_scale=(1, 10))
    """
    if isinstance(source, Mapping) or (source is None and parts):
        return _from_frames({**(source or {}), **parts})
    if parts or not isinstance(source, str | os.PathLike | Dataset | None):
        raise InputError(
            "Give a path or a name alone, or data frames: load_data(items=..., events=...)"
        )
    if isinstance(source, Dataset):
        return source
    return _read_source("demo" if source is None else os.fspath(source))


def _read_source(source: str, folder: Path = Path(), *, use_manifest: bool = True) -> Dataset:
    """Read `demo`, a path from `folder`, or a public set that no such path hides."""
    if source == "demo":
        from recgauge.data.demo import demo_world

        return demo_world()
    path = folder / Path(source).expanduser()
    if source and os.path.exists(path):
        return _read_path(path, use_manifest=use_manifest)
    if known := downloading.find(source):
        path = downloading.fetch(source)
        if known.subfolder:
            path = files.contents(files.unpack(path, f"*/{known.subfolder}/*"))[0] / known.subfolder
        return _read_path(path).changed(name=known.name)
    raise InputError(
        f"'{path}' is not a file, a folder or a public data set. {downloading.hint(source)}"
    )


def _read_path(path: Path, *, use_manifest: bool = True) -> Dataset:
    """Read a folder, a file or an archive as its dataset.toml says, or else by its format."""
    with files.reading(path):
        if use_manifest and (manifest := manifest_in(path)):
            return _read_by_manifest(manifest)
        if reader := reader_for(path):
            return reader.read(path)
        if files.is_archive(path):
            return _read_path(files.unpack(path), use_manifest=use_manifest)
        inside = files.contents(path) if path.is_dir() else []
        if len(inside) == 1 and (inside[0].is_dir() or files.is_archive(inside[0])):
            return _read_path(inside[0], use_manifest=use_manifest)
    holds = f" It holds: {files.listing(inside)}." if inside else ""
    raise InputError(
        f"{path} is not in a known format.{holds} Give a folder with an items table and an events "
        "table (such as items.csv and events.csv), a dataset.toml, a shop platform's export, or "
        "MovieLens, Amazon, Netflix Prize, Book-Crossing or RecBole files as published. For "
        "tables with other names, run: recgauge data init FOLDER"
    )


def _read_by_manifest(path: Path) -> Dataset:
    manifest, folder = read_manifest(path), path.parent
    # The base is read as published, so that it may be the folder that holds this file.
    base = _read_source(manifest.base, folder, use_manifest=False) if manifest.base else None
    return Assembly(manifest, folder, folder.resolve().name, base).dataset()


def _from_frames(parts: dict[str, Any]) -> Dataset:
    settings = {name: value for name, value in parts.items() if value is not None}
    given = {}
    for kind in [kind for kind in COLUMNS if kind in settings]:
        part = settings[kind]
        spec = dict(part) if isinstance(part, Mapping) and "file" in part else {"file": part}
        if isinstance(spec["file"], str | os.PathLike):
            settings[kind] = spec | {"file": os.fspath(spec["file"])}
        else:
            given[kind] = frame_table(kind, spec["file"])
            settings[kind] = spec | {"file": kind}
    manifest = parse_manifest(settings, "load_data")
    base = _read_source(manifest.base) if manifest.base else None
    return Assembly(manifest, Path(), "frames", base, given).dataset()
