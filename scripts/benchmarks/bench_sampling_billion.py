"""A billion requests from a pipe, in bounded memory."""

from bench import Bench
from bench_sampling import from_pipe


def run(bench: Bench) -> None:
    from_pipe(bench, 100)
