"""Time and peak memory of the commands on a generated corpus whose vocabulary keeps growing.

python benchmarks/scale.py generate FOLDER --rows 10000000
python benchmarks/scale.py run train FOLDER --memory 2GB
python benchmarks/scale.py hashing FOLDER
python benchmarks/scale.py quality FOLDER_OF_CORPORA -k auto
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

FILE_ROWS = 100_000
TOPIC_WORDS = 200  # of each class


def spelled(numbers):
    """A different word for each number, longer for larger ones."""
    lengths = 3 + (np.log(numbers) / np.log(12)).astype(int)
    rest, letters = numbers * 7919, np.empty((len(numbers), lengths.max()), np.uint8)
    for place in range(letters.shape[1]):
        rest, letter = np.divmod(rest, 26)
        letters[:, place] = 97 + letter
    data = letters[np.arange(letters.shape[1]) < lengths[:, None]]
    buffers = [None, pa.py_buffer(np.append(0, lengths.cumsum())), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(numbers), buffers)


def generate(folder, rows, classes):
    """Rows are sorted by class. Words follow Zipf's law without end; a tenth follow the class."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    bounds = np.cumsum(1 / np.arange(1, classes + 1))
    for first in range(0, rows, FILE_ROWS):
        random = np.random.default_rng(first)
        places = np.arange(first, min(first + FILE_ROWS, rows)) / rows
        labels = np.searchsorted(bounds / bounds[-1], places, "right")
        lengths = random.integers(20, 60, len(labels))
        numbers = np.minimum((1 - random.random(lengths.sum())) ** -4, 1e14).astype(np.int64)
        topical = np.flatnonzero(random.random(len(numbers)) < 0.1)
        ranks = (TOPIC_WORDS ** random.random(len(topical))).astype(int)
        numbers[topical] = 300 + ranks * classes + labels.repeat(lengths)[topical]
        words = pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), spelled(numbers))
        texts = pc.binary_join(words, pa.scalar(" ", pa.large_string()))
        table = pa.table({"text": texts, "label": np.char.add("class", labels.astype(str))})
        pq.write_table(table, Path(folder, f"{first // FILE_ROWS:05}.parquet"))


def run(arguments):
    """Run a command in a process of its own, so that the peak is its own."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "termsieve", *arguments])
    _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds, busy = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{seconds:.1f} s, {busy:.1f} s of CPU, peak {peak / 1e6:,.0f} MB", file=sys.stderr)
    sys.exit(os.waitstatus_to_exitcode(status))


def hashing(folder):
    """scikit-learn's streaming vectoriser on the first file, reading left out."""
    from sklearn.feature_extraction.text import HashingVectorizer

    texts = pq.read_table(min(Path(folder).iterdir()))["text"].to_pylist()
    start = time.perf_counter()
    HashingVectorizer().transform(texts)
    speed = sum(map(len, texts)) / 1e6 / (time.perf_counter() - start)
    print(f"HashingVectorizer: {speed:.1f} MB/s on {sum(map(len, texts)) / 1e6:.1f} MB")


def quality(folder, k):
    """Test macro-F1 in memory, streamed in the smallest budget, and from half of the rows."""
    from termsieve.reading import ReadOptions
    from termsieve.support.memory import LEAST_ROOM, MemoryBudget
    from termsieve.training.settings import make_settings, training_cost
    from termsieve.training.train import train
    from termsieve.workflows.files import Resources
    from termsieve.workflows.load import load_files
    from termsieve.workflows.train import summarise

    warnings.simplefilter("ignore")
    plan, request, scores = make_settings(k=k), ReadOptions(split="split"), []
    for path in sorted(Path(folder).glob("*.parquet")):
        print(f"{path.stem:12}", end="")
        budgets, scores = [MemoryBudget(10**11, 10**11), MemoryBudget(0, LEAST_ROOM)], [*scores, []]
        for budget in budgets:  # no room for the whole forces even a small corpus to stream
            with load_files([str(path)], request, plan, Resources(budget)) as (data, _):
                summary = summarise(train(data, plan, estimate=True))
            scores[-1].append(summary["estimate"]["macro_f1"])
            share = len(data.dataset) / summary["rows"]
            print(f"{scores[-1][-1]:8.4f} ({share:4.0%}, {summary['terms']:4} terms)", end="")
            if "sample" in summary and len(budgets) == 2:
                class_counts = data.totals
                cost = training_cost(plan, len(class_counts.class_rows))
                half = cost.of(class_counts.rows, class_counts.text_bytes) / 2
                budgets.append(MemoryBudget(0, int(min(half + cost.fixed, 4 * half))))
        print(flush=True)
    print(f"{'mean':12}" + "".join(f"{mean:8.4f}{'':19}" for mean in np.mean(scores, axis=0)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["run"]:
        run(sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["generate", "hashing", "quality", "run"])
    parser.add_argument("folder")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("-k", default="auto")
    given = parser.parse_args()
    if given.job == "generate":
        generate(given.folder, given.rows, given.classes)
    elif given.job == "quality":
        quality(given.folder, given.k)
    else:
        hashing(given.folder)
