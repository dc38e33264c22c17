"""The command line that the training scripts share."""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path


def parse_arguments(description: str, rounds: int, weights: Path) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=rounds, help="of self-play (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--to", type=Path, default=weights, help="the file for the weights")
    return parser.parse_args()


def show_progress(errors: Iterable[float]) -> None:
    """Run a training to its end, and print a line after each round."""
    for number, error in enumerate(errors, 1):
        print(f"round {number}: error {error:.4f}, {time.process_time():.0f} CPU-seconds", flush=True)
