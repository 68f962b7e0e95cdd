"""The command line. It only calls the public functions."""

import gc
import os


def main() -> None:
    # Idle BLAS threads spin at start-up, and take a core from the reader.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # A run makes many objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(200_000)
    from idseval.cli.commands import app

    try:
        app(prog_name="idseval")
    finally:
        gc.freeze()  # spares the collections at exit
