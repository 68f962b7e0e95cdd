"""The command line. It only calls the public functions."""

import os


def main() -> None:
    # Idle BLAS threads spin at start-up, and take a core from the reader.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    from idseval.cli.commands import app

    app(prog_name="idseval")
