"""Changes to a study's data: other files, and corrections of how they are read."""

from collections.abc import Sequence
from dataclasses import replace

from blend.data.dataset import Dataset
from blend.reading.load import load
from blend.study.batch import Batch
from blend.study.choices import File, Options, Source
from blend.study.value import Study
from blend.text import english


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
    """The data stays as it is until the files leave no question open."""
    if batch.data is None:
        return replace(study, pending=batch)
    before = {file.source.path for file in study.main.files}
    if any(file.source.path in before for file in batch.files):
        return study.with_main(batch)
    return study.succeeded_by(Study(batch))


def with_sources(study: Study, sources: Sequence[Source], *, adding: bool) -> Study:
    """Other files start afresh. A new version of a file keeps what was said about the old one."""
    batch = on_the_table(study)
    if adding or not batch.files:
        return with_batch(study, batch.changed(extended(batch.files, sources)))
    known = {file.source.path: file for file in batch.files if not is_pasted(file.source)}
    if known.keys().isdisjoint(source.path for source in sources):
        fresh = Batch().changed(extended((), sources))
        return with_batch(study, fresh) if fresh.data is None else study.succeeded_by(Study(fresh))
    files = [replace(known.get(s.path, File(s)), source=s) for s in sources]
    return with_batch(study, batch.changed(files))


def is_pasted(source: Source) -> bool:
    return source.path == english("file.pasted")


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


def with_test_sources(study: Study, sources: Sequence[Source], *, adding: bool = False) -> Study:
    """They replace the test file, unless they are not enough by themselves, as labels are not."""
    earlier = study.test_batch or Batch()
    options = study.layout.imposed_on(earlier.options)
    alone = earlier.changed(extended((), sources), options)
    if not adding and alone.data is not None and alone.data.ng is not None:
        return study.with_test(alone)
    others = [f for f in earlier.files if f.source.path not in {s.path for s in sources}]
    return study.with_test(earlier.changed(extended(others, sources), options) if others else alone)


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
