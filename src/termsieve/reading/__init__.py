"""Files, as people save them, turned into batches of texts and labels."""

from termsieve.reading.choosing import merge_classes
from termsieve.reading.labels import Shares
from termsieve.reading.options import ReadOptions
from termsieve.reading.source import Batch, Source, open_data

__all__ = ["Batch", "ReadOptions", "Shares", "Source", "merge_classes", "open_data"]
