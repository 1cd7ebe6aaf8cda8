"""The ledger's results that travel with a study. They are no part of its value.

Each later file is stored with the results that no other file has yet. Those are fixed when the file
is first read or written, so that an unchanged file is always stored as the same member.
"""

from collections.abc import Mapping
from weakref import WeakKeyDictionary

from blend.signoff.worked_out import WorkedOut
from blend.study.records import DataFile
from blend.study.value import Study

_of_file: WeakKeyDictionary[DataFile, Mapping[str, str]] = WeakKeyDictionary()


def _in_files(study: Study) -> dict[str, str]:
    return {key: found for file in study.files for key, found in _of_file.get(file, {}).items()}


def _in_memory(study: Study) -> WorkedOut:
    return study.cached("worked out", None, WorkedOut)


def worked_out(study: Study) -> WorkedOut:
    """All that is at hand for the study. What is added to it goes with the next new file."""
    found = _in_memory(study)
    found.results.update(_in_files(study) | found.results)
    return found


def read_with(file: DataFile, results: Mapping[str, str]) -> None:
    """Notes the results that were stored with this file."""
    _of_file[file] = results


def to_store_with(file: DataFile, study: Study) -> Mapping[str, str]:
    """The results that go with this file of the study."""
    if file not in _of_file:
        # Thousands of days of production may come at once, and one of them is enough.
        takes_them = file.batch is not None or file is study.files[-1]
        _of_file.setdefault(file, _not_yet_stored(study) if takes_them else {})
    return _of_file[file]


def _not_yet_stored(study: Study) -> dict[str, str]:
    held, results = _in_files(study), _in_memory(study).results.copy()
    return {key: found for key, found in results.items() if key not in held}
