"""svmhtk grammar: HParse."""

import argparse

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.standard import exact_arguments
from svmhtk.cli.reporting import log
from svmhtk.decoding.grammar_compiler import compile_grammar
from svmhtk.formats.grammar import read_grammar
from svmhtk.formats.slf import write_slf
from svmhtk.frontend.config_keys import flag

EXAMPLE = "loop.gram loop.slf"
USAGE = "[options] GRAMMAR NETWORK"


def add_options(add: Options) -> None:
    """Add this verb's own flags."""
    add.switch("-l", "give the links out of each node equal probabilities", dest="probabilities")


def run(args: argparse.Namespace) -> int:
    """Compile the grammar, and write its network."""
    grammar, output = exact_arguments(args, "GRAMMAR", "NETWORK")
    args.files.reads(grammar)
    args.files.will_write(output, role="NETWORK")
    network = compile_grammar(read_grammar(grammar), with_probabilities=args.probabilities)
    write_slf(output, network, octal=not flag(args.config, "NONUMESCAPES"))
    log.debug("%s: %d nodes, %d links", output, len(network.nodes), len(network.links))
    return 0
