"""Have Kaldi write features, read our scores and decode them, and record its answers for tests.

Kaldi and OpenFst must be on PATH. The inputs are the small task of tests/format_1.
The exit status is 1 if Kaldi's words are not those of ``decode``.
"""

import argparse
import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import svmhtk
from svmhtk.acoustic.model import AnyModel
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.slf import read_slf

TESTS = Path(__file__).absolute().parents[2] / "tests"
TASK, MODEL = TESTS / "format_1/task", TESTS / "format_1/one-vs-one/model.svmhtk"
PENALTY = -2.0
# Kaldi's numbers for its three forms of compression.
COMPRESSIONS = {"cm": 2, "cm2": 3, "cm3": 5}


def run(command: str) -> None:
    subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, capture_output=True)


def write_features() -> None:
    """Write three utterances as Kaldi's text, and have it store them in each of its forms."""
    frames = svmhtk.read_features(TASK / "test.fea").frames
    with open("given.txt", "w") as file:
        for key, part in {"whole": frames, "sp0.9-back": frames[::-1], "half": frames[::2]}.items():
            rows = "".join("\n " + " ".join(f"{value:.9g}" for value in row) for row in part)
            print(f"{key} [{rows} ]", file=file)
    run("copy-feats ark:given.txt ark,scp:float.ark,float.scp")
    run("copy-feats ark:given.txt ark,t:float.txt")
    for name, method in COMPRESSIONS.items():
        run(f"copy-feats --compress --compression-method={method} ark:float.ark ark:{name}.ark")
        run(f"copy-feats ark:{name}.ark ark,t:{name}.txt")


def topology_lines(model: AnyModel) -> Iterator[str]:
    """Give each state a loop and an exit. Kaldi then numbers its pdfs phone by phone."""
    yield "<Topology>"
    for phone, hmm in enumerate(model.topology.hmms.values(), start=1):
        yield f"<TopologyEntry> <ForPhones> {phone} </ForPhones>"
        for state in range(len(hmm.columns)):
            arcs = f"<Transition> {state} 0.5 <Transition> {state + 1} 0.5"
            yield f"<State> {state} <PdfClass> {state} {arcs} </State>"
        yield f"<State> {len(hmm.columns)} </State> </TopologyEntry>"
    yield "</Topology>"


def graph_lines(model: AnyModel, words: list[str]) -> Iterator[str]:
    """Expand the network into transition-ids: 2c + 1 stays in column c, and 2c + 2 leaves it."""
    network, dictionary = read_slf(str(TASK / "net")), read_dictionary(str(TASK / "dict"))
    (start, end), count = network.terminals(), len(network.nodes)
    spare = 2 * count  # node n is entered at state n, and left from count + n
    yield f"{start} {start} 0 0 Infinity"  # the first line names the start
    for number, node in enumerate(network.nodes):
        if node.word is None:
            yield f"{number} {count + number} 0 0"
            continue
        (pronunciation,) = dictionary.words[node.word]
        yield f"{number} {spare} 0 {words.index(node.word)} {-PENALTY}"
        for hmm in (model.topology.hmms[phone] for phone in pronunciation.phones):
            for row, column in enumerate(hmm.columns, start=1):
                stay, leave = (-math.log(p) for p in hmm.transitions[row, row : row + 2])
                yield f"{spare} {spare} {2 * column + 1} 0 {stay}"
                yield f"{spare} {spare + 1} {2 * column + 2} 0 {leave}"
                spare += 1
        yield f"{spare} {count + number} 0 0"
        spare += 1
    for link in network.links:
        yield f"{count + link.start} {link.end} 0 0"
    yield str(count + end)


def decode_with_both() -> bool:
    """Tell whether both of Kaldi's decoders find our words in our scores."""
    model, words = load_model(str(MODEL)), ["<eps>", "AB", "BA", "SIL"]
    Path("topo").write_text("\n".join(topology_lines(model)))
    Path("graph.txt").write_text("\n".join(graph_lines(model, words)) + "\n")
    run("gmm-init-mono topo 1 mono.mdl tree && fstcompile graph.txt graph.fst")
    run(f"svmhtk score {MODEL} -S scp:float.scp --format kaldi -l scores")
    run("copy-matrix scp:scores/scores.scp ark,t:scores.txt")
    common = "--acoustic-scale=1 --beam=1000 mono.mdl graph.fst scp:scores/scores.scp"
    run(f"decode-faster-mapped {common} ark,t:faster.int")
    run(f"latgen-faster-mapped {common} ark:/dev/null ark,t:latgen.int")
    lines = [line.split() for line in Path("faster.int").read_text().splitlines()]
    theirs = {key: [words[int(n)] for n in rest if words[int(n)] != "SIL"] for key, *rest in lines}
    Path("words.txt").write_text("".join(f"{key} {' '.join(theirs[key])}\n" for key in theirs))
    task = f"-p {PENALTY} -w {TASK}/net -l '*' -i ours.mlf {TASK}/dict"
    run(f"svmhtk decode --model {MODEL} -S scp:float.scp {task}")
    ours = {
        Path(pattern).stem: [label.text for label in labels]
        for pattern, labels in svmhtk.read_mlf("ours.mlf").items()
    }
    print(f"Kaldi: {theirs}\ndecode: {ours}")
    return ours == theirs and Path("faster.int").read_text() == Path("latgen.int").read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=lambda text: Path(text).absolute(), metavar="FOLDER")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_features()
        agree = decode_with_both()
        stored = [f"{name}.{form}" for name in ("float", *COMPRESSIONS) for form in ("ark", "txt")]
        for name in (*stored, "float.scp", "scores.txt", "words.txt"):
            shutil.copy(name, out)
    raise SystemExit(not agree)


if __name__ == "__main__":
    main()
