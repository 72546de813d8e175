"""The two tables of a Camtrap DP package."""

import json
import os
from pathlib import Path

from unseen.errors import InputError

_DESCRIPTOR = "datapackage.json"
_TABLES = ("observations", "deployments")


def package_files(path: str) -> list[str] | None:
    """The paths of the observations and the deployments, if this is a package's folder or its descriptor."""
    given = Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises on ~nobody)
    if given.name != _DESCRIPTOR and not os.path.isdir(given):  # noqa: PTH112 (Path raises on a name that is too long)
        return None
    folder = given.parent if given.name == _DESCRIPTOR else given
    try:
        names = {name: f"{name}.csv" for name in _TABLES}
        if (descriptor := folder / _DESCRIPTOR).is_file():
            resources = json.loads(descriptor.read_bytes())["resources"]
            names |= {each["name"]: each["path"] for each in resources if each["name"] in _TABLES}
        # A package may point to the web or out of its folder, and neither is followed.
        files = [folder / names[name] for name in _TABLES]
        if all(file.is_file() and file.resolve().is_relative_to(folder.resolve()) for file in files):
            return list(map(str, files))
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as a Camtrap DP package: {error!r}.") from None
    raise InputError(f"{folder} is a folder, and has no Camtrap DP tables observations.csv and deployments.csv.")
