"""What every layer needs: errors, compilation, threads, progress and safe writes."""

__version__ = "0.2.0"
