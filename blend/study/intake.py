"""Changes to a study's data: other files, and corrections of how they are read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from blend.data.dataset import Dataset
from blend.errors import InputError
from blend.reading import likeness
from blend.reading.load import load
from blend.study import arrivals
from blend.study.arrivals import NOTHING_SAID, Arrival, Said, WhichFile
from blend.study.batch import Batch
from blend.study.choices import File, Options, Question, Source
from blend.study.value import Study


def on_the_table(study: Study) -> Batch:
    """The files that the user is working on, whether or not they have given data yet."""
    return study.pending or study.main


def with_data(study: Study, data: Dataset, test: Dataset | None = None) -> Study:
    return study.succeeded_by(Study.of(data, test))


def with_digits(study: Study, source: Source) -> Study:
    """MNIST's threes and fives, from an archive that holds both of its splits."""
    train, test = (
        load(source, ng="3", features="all", where={"split": s}) for s in ("train", "test")
    )
    return with_data(study, train, test)


def with_batch(study: Study, batch: Batch) -> Study:
    """The data stays as it is until the files leave no question open.

    Files of other parts start another study, whatever their names.
    """
    if batch.data is None:
        return replace(study, pending=batch)
    if not arrivals.continues(study.main, batch):
        return study.succeeded_by(Study(batch.correcting(())))
    # The loaded files have the corrections, also those made while these were in question.
    return study.with_main(batch.corrected_as(study.main))


def with_edited_files(study: Study, batch: Batch) -> Study:
    """As `with_batch`, but removing a file that never gave data takes back only its upload."""
    loaded, waiting = study.main.files, study.pending.files if study.pending else ()
    paths = {file.source.path for file in batch.files}
    removed = [file for file in waiting if file.source.path not in paths]
    if not removed or any(arrivals.is_among(file, loaded) for file in removed):
        return with_batch(study, batch)
    earlier = {file.source.path: file for file in loaded}
    files = [earlier.get(file.source.path) if file in removed else file for file in waiting]
    rest = [file for file in files if file is not None]
    is_as_loaded = len(rest) == len(loaded) and all(arrivals.is_among(f, loaded) for f in rest)
    if not batch.files or is_as_loaded:
        return without_pending(study)
    if not any(arrivals.is_among(file, loaded) for file in batch.files):
        return with_batch(study, batch)
    return with_batch(study, on_the_table(study).changed(rest))


def without_pending(study: Study) -> Study:
    return replace(study, pending=None)


def without_broken_upload(study: Study) -> Study:
    """Files that are added are meant for the loaded ones, if nothing else could be read."""
    waiting = study.pending
    if waiting is None or not waiting.files or not study.main.files:
        return study
    is_broken = not waiting.attempt.tables and not isinstance(waiting.problem, Question)
    return without_pending(study) if is_broken else study


def with_sources(
    study: Study, sources: Sequence[Source], *, adding: bool, said: Said = NOTHING_SAID
) -> Study:
    """A new version takes its file's place, and keeps what was said of it. Others start afresh.

    Raises `WhichFile` where only the user can tell. `said` has their answers.
    """
    held = on_the_table(study)
    arrival = Arrival(held, sources, adding, said)
    if held is not study.main:
        loaded = Arrival(study.main, sources, adding, said)
        if not held.files:
            return _after_removing_all(study, loaded)
        is_for_loaded = loaded.is_expected and not arrival.is_expected
        if is_for_loaded or _is_broken_version(held, study.main, sources):
            arrival = loaded
    if not arrival.belongs:
        return with_other_files(study, sources)
    batch = arrival.placed()
    if batch is study.main:
        return without_pending(study) if study.pending else study
    return with_batch(study, batch)


def _is_broken_version(held: Batch, loaded: Batch, sources: Sequence[Source]) -> bool:
    """Whether all that waits is unreadable versions of loaded files, which have come again."""
    new = [file for file in held.files if not arrivals.is_among(file, loaded.files)]
    paths = {file.source.path for file in loaded.files}
    names = {source.name.casefold() for source in sources}
    return (
        bool(new)
        and {file.source.path for file in held.files} == paths
        and all(f not in held.attempt.tables and f.source.name.casefold() in names for f in new)
    )


def _after_removing_all(study: Study, arrival: Arrival) -> Study:
    """The last file stays in use until others come. Its choices pass only to the same scores."""
    if len(study.main.files) == 1 and arrival.has_namesakes:
        # A file that is added replaces its namesake only if its content shows it to be a version.
        with suppress(WhichFile):
            return with_batch(study, replace(arrival, adding=True).placed())
    return with_other_files(study, arrival.sources)


def with_other_files(study: Study, sources: Sequence[Source]) -> Study:
    """Another study, once these files leave no question open."""
    fresh = Batch().changed(arrivals.beside((), sources))
    return with_batch(study, fresh) if fresh.data is None else study.succeeded_by(Study(fresh))


def extended(files: Sequence[File], sources: Sequence[Source]) -> list[File]:
    """A file that is dropped twice is there once."""
    held = {(file.source.path, file.source.content): file for file in files}
    for source in sources:
        held.setdefault((source.path, source.content), File(source))
    return list(held.values())


def with_options(study: Study, options: Options) -> Study:
    return with_batch(study, on_the_table(study).changed(options=options))


def without_column(study: Study, column: str) -> Study:
    main, data = study.main, study.data
    if column not in data.inputs:
        return study
    if not main.files:
        others, lower = data.passed_over + (column in data.models), data.lower_is_ng - {column}
        kept = replace(main.as_read.with_columns(set(data.inputs) - {column}), lower_is_ng=lower)
        return study.with_main(main.with_data(replace(kept, passed_over=others)))
    # Parts that were left out for this column's gaps come back.
    options = replace(main.options, ignored=(*main.options.ignored, column))
    return with_batch(study, main.changed(options=options))


def with_test_sources(
    study: Study, sources: Sequence[Source], *, adding: bool = False, said: Said = NOTHING_SAID
) -> Study:
    """They replace the test file, unless they are versions of its files or what it lacks.

    Files that cannot be read are refused, rather than take the place of some that could.
    """
    if study.test is None or not study.test.files:
        return with_other_test_files(study, sources)
    if {each.content for each in sources} == {file.source.content for file in study.test.files}:
        return study
    earlier = study.test.with_outdated(()).under(study.layout)
    arrival = Arrival(earlier, sources, adding, said)
    batch = arrival.placed() if arrival.belongs else _test_batch(study, sources)
    if batch is earlier:
        return study
    problem = batch.attempt.problem
    if _is_read(earlier) and not _is_read(batch) and not isinstance(problem, Question | None):
        raise InputError("test.unread", problem=problem.message, name=earlier.name)
    if not arrival.belongs:
        if arrival.has_namesakes or not _are_other_models(earlier, batch):
            return study.with_test(batch)
        batch = replace(arrival, adding=True).placed()
    outdated = {*study.test.options.outdated}
    if outdated and batch.data is not None and earlier.data is not None:
        kept = (t for f, t in batch.attempt.tables.items() if arrivals.is_among(f, earlier.files))
        in_old_files = {name for table in kept for name in table.columns}
        outdated &= likeness.unchanged_columns(earlier.as_read, batch.as_read) | in_old_files
    if batch.data is not None and not arrivals.continues(earlier, batch):
        batch = batch.correcting(())
    return study.with_test(batch.with_outdated(outdated))


def _is_read(batch: Batch) -> bool:
    return len(batch.attempt.tables) == len(batch.files)


def with_other_test_files(study: Study, sources: Sequence[Source]) -> Study:
    return study.with_test(_test_batch(study, sources))


def _test_batch(study: Study, sources: Sequence[Source]) -> Batch:
    return Batch().changed(arrivals.beside((), sources), study.layout.imposed_on(Options()))


def _are_other_models(earlier: Batch, new: Batch) -> bool:
    """Whether each has only some of the models, and they may be of the same parts."""
    for batch in (earlier, new):
        if batch.data is not None or not _is_read(batch) or isinstance(batch.problem, Question):
            return False
    one, other = (batch.attempt.tables[batch.files[0]] for batch in (earlier, new))
    return likeness.of_tables(one, other, earlier.options).parts != likeness.Parts.OTHER


def with_direction(study: Study, model: str, *, lower: bool) -> Study:
    data, main = study.data, study.main
    if model not in data.models or lower == (model in data.lower_is_ng):
        return study
    turned = data.lower_is_ng ^ {model}
    options = replace(main.options, lower_is_ng=tuple(sorted(turned)))
    if model in data.lower_is_ng and model not in main.options.lower_is_ng:
        # Blend turned this model itself, and would do so again unless the scores are named.
        options = replace(options, scores=tuple(data.models))
    main = main.with_data(replace(main.as_read, lower_is_ng=turned))
    return study.with_main(replace(main, options=options))
