"""Time `termsieve predict` as a whole process: on a large CSV file, and with explanations.

The texts are runs of 35 words from the corpus. To compare with another release, name the folder
that holds its `termsieve` package; that release then trains the model, so that both can open it.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Corpus, header, row, without_headers

WORDS, TRAINING_ROWS, REPEATS = 35, 30_000, 3
JOBS = {
    "500,000 texts": ("large.csv", "-o", "out.csv"),
    "50,000 texts": ("small.csv", "-o", "out.csv"),
    "50,000 texts, --explain": ("small.csv", "--explain", "-o", "out.csv"),
    "50,000 texts, --explain as JSON": ("small.csv", "--explain", "-o", "out.json"),
}


def write_texts(path, corpus, rows):
    draw = random.Random(rows)
    texts = [text.split() for text in without_headers(corpus.texts)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for at in draw.choices(range(len(texts)), k=rows):
            start = draw.randrange(max(len(texts[at]) - WORDS, 1))
            writer.writerow([" ".join(texts[at][start : start + WORDS]), corpus.labels[at]])


def seconds(folder, package, *arguments):
    environment = os.environ | ({"PYTHONPATH": str(package.resolve())} if package else {})
    start = time.perf_counter()
    command = [sys.executable, "-m", "termsieve", *arguments]
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="any file that `termsieve train` reads")
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="another release's src")
    options = parser.parse_args()
    corpus = Corpus.read(options.corpus, None)
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in {"train": TRAINING_ROWS, "small": 50_000, "large": 500_000}.items():
            write_texts(Path(folder, f"{name}.csv"), corpus, rows)
        seconds(folder, options.against, "train", "train.csv", "--no-estimate", "-o", "m.json")
        print(f"The large file has {Path(folder, 'large.csv').stat().st_size / 1e6:.0f} MB.")
        packages = [None, options.against] if options.against else [None]
        header("predict", *["seconds", "the other release"][: len(packages)])
        for job, arguments in JOBS.items():
            best = (
                min(seconds(folder, each, "predict", "m.json", *arguments) for _ in range(REPEATS))
                for each in packages
            )
            row(job, *(f"{each:.2f}" for each in best))


if __name__ == "__main__":
    main()
