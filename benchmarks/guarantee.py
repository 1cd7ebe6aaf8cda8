"""How often `met` is wrong, and what is quoted for pure noise, where the truth is known."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd

import blend
from benchmarks.situations import SITUATIONS, study

STUDIES = 1000


def quoted_for_noise(seed):
    rng = np.random.default_rng(seed)
    frame = (
        pd.DataFrame(rng.normal(size=(300, 20)))
        .add_prefix("model")
        .assign(label=np.arange(300) < 100)
    )
    result = blend.compare(blend.load(frame))
    return result.quoted.held_out.auc, max(row.held_out.auc for row in result.rows)


def main():
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        rows = []
        for name in SITUATIONS:
            found = list(pool.map(partial(study, name), range(STUDIES), chunksize=10))
            rows.append((name, *np.mean(found, axis=0)))
        noise = pd.DataFrame(pool.map(quoted_for_noise, range(60)), columns=["quoted", "best row"])
    yield (
        f"{STUDIES:,} studies each",
        pd.DataFrame(rows, columns=["situation", "met", "wrongly met"]),
    )
    yield (
        "Held-out AUC on 20 models of noise, 60 studies",
        noise.agg(["mean", "sem"]).reset_index(names=""),
    )
