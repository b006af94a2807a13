"""A search's lattice in HVite's form."""

from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.paths import is_pause
from svmhtk.decoding.word_details import WordDetails
from svmhtk.formats.slf import Lattice, Link, Node


def to_slf(lattice: WordLattice, period: int, details: WordDetails | None = None) -> Lattice:
    """Return the lattice for frames ``period`` apart. With ``details``, links list their models.

    A link's ``a=`` has its emissions and transitions, and ``l=`` its unscaled language score.
    A pause is a !NULL node, so that it bears no word penalty in any tool.
    """
    seconds = period * 1e-7
    nodes = []
    for number, frame in enumerate(lattice.frames.tolist()):
        said, time = lattice.pronunciation(number), frame * period * 1e-7
        if said is None or is_pause(said):
            nodes.append(Node(word=None, time=time))
        else:
            nodes.append(Node(word=said.word, time=time, variant=said.variant))

    visits = details.of_arcs(lattice) if details else [()] * len(lattice.sources)
    links = []
    for source, target, language, acoustic, models in zip(
        lattice.sources.tolist(),
        lattice.targets.tolist(),
        lattice.language.tolist(),
        lattice.acoustic.tolist(),
        visits,
        strict=True,
    ):
        link = Link(
            source,
            target,
            language=language,
            acoustic=0.0 if target == len(nodes) - 1 else acoustic,  # which is only rounding
            models=tuple((m.name, (m.end - m.start) * seconds, m.score) for m in models),
        )
        links.append(link)
    return Lattice(nodes, links)
