"""Where jobs find their data, and the settings of the jobs that fetch it."""

from collections.abc import Iterable

from fullgroup.config.locations import Location
from fullgroup.store.data_files import Download, Place, local_files
from fullgroup.store.fingerprint import digest, file_digest


def downloads(locations: Iterable[Location]) -> dict[str, Download]:
    """The settings of each download, by the name that they give it."""
    remote = (location for location in locations if location.path is None)
    wanted = (
        one.pick("url", "sha256") if one.url else one.pick("hub", "revision", "files") for one in remote
    )
    return {digest(settings): Download(**settings) for settings in wanted}


def place(location: Location) -> Place:
    if location.path is None:
        return Place(download=next(iter(downloads([location]))))
    checksums = {name: file_digest(path) for name, path in local_files(location.path, location.files).items()}
    return Place(path=location.path, files=location.files, checksums=checksums)
