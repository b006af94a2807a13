"""Print the figures of docs/results/live.md. Only the dev sets are read."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from live_tasks import (
    RATE,
    Task,
    Utterance,
    finals,
    noises,
    parser_for,
    utterances,
    with_pause,
    words_of,
)

import svmhtk
from svmhtk.evaluation.word_alignment import align

KEYWORDS = ["RUBOUT", "ENTER", "ERASE", "SEVEN", "ZERO", "SIXTY"]


def accuracy(said: list[Utterance], heard: Iterable[list[str]]) -> str:
    pairs = [p for one, words in zip(said, heard, strict=True) for p in align(one.words, words)]
    return f"{1 - sum(a != b for a, b in pairs) / sum(len(one.words) for one in said):.1%}"


def compare(
    task: Task,
    said: list[Utterance],
    decoder_of: Callable[[svmhtk.Model], svmhtk.Decoder],
    stream_at: Callable[[float], svmhtk.Stream],
) -> None:
    decoder = decoder_of(task.model)
    found = (decoder.decode(task.model.score(task.model.features(one.path))) for one in said)
    print(f"  decode: {accuracy(said, ([word.text for word in own] for own in found))}")
    for threshold in (0, 0.5):
        stream = stream_at(threshold)
        results = [finals(stream, one.samples) for one in said]
        print(f"  listen --threshold {threshold}: {accuracy(said, map(words_of, results))}")
    for block in (37, 160, 4001):
        same = [finals(stream, one.samples, block) for one in said[::10]] == results[::10]
        print(f"  blocks of {block} samples give {'the same' if same else 'OTHER'} results")


def agreement(task: Task) -> None:
    print("Word accuracy on AN4 dev, with its loop")
    compare(
        task,
        task.dev,
        lambda model: model.decoder(task.loop, task.dictionary),
        lambda threshold: task.model.stream(task.loop, task.dictionary, threshold=threshold),
    )


def trigram(task: Task, libri5: Path, step: int) -> None:
    said, lm, words = utterances(libri5, "dev", step), libri5 / "trigram.arpa.gz", libri5 / "dict"
    print(f"Word accuracy on {sum(len(one.words) for one in said)} words of libri5 dev")
    compare(
        task,
        said,
        lambda model: model.ngram_decoder(lm, words),
        lambda threshold: task.model.stream(lm=lm, dictionary=words, threshold=threshold),
    )


def confidences(task: Task, decoder: svmhtk.Decoder, one: Utterance) -> list[float]:
    words = decoder.decode(task.model.score(task.model.features(one.path)))
    return [word.confidence or 0 for word in words]


def rejection(task: Task) -> None:
    stream, dev = task.model.stream(task.digits, task.dictionary), task.dev
    decoder = task.model.decoder(task.digits, task.dictionary, confidence=True)
    for kind, verb in ((True, "Digit strings accepted"), (False, "Other utterances rejected")):
        own = [one for one in dev if one.is_digits == kind]
        right = sum(bool(words_of(finals(stream, one.samples))) == kind for one in own)
        means = [np.mean(confidences(task, decoder, one)) for one in own]
        print(
            f"{verb}: {right} of {len(own)} ({right / len(own):.1%}); "
            f"by decode's mean confidence, {sum((mean >= 0.5) == kind for mean in means)}"
        )


def noise(task: Task) -> None:
    sounds, model = dict(noises()), task.model
    scores = {name: model.score(model.features_of(own, RATE)) for name, own in sounds.items()}
    for network in (task.digits, task.loop):
        stream = model.stream(network, task.dictionary)
        heard = {name: words_of(stream.feed(own) + stream.finish()) for name, own in sounds.items()}
        wrong = {name: words[-1] for name, words in heard.items() if words}
        print(f"{network.name}: a word in {len(wrong)} of {len(sounds)} noises", wrong or "")
    decoder = model.decoder(task.loop, task.dictionary, confidence=True)
    sure = {
        name: max((word.confidence or 0 for word in decoder.decode(own)), default=0)
        for name, own in scores.items()
    }
    print(
        f"decode: a confidence above 0.5 in {sum(one > 0.5 for one in sure.values())} of them, "
        f"and of {sure['digital silence']:.4f} in digital silence"
    )


def delay(task: Task) -> None:
    """The end of speech is that of the last word in a forced alignment."""
    aligner, delays = task.model.aligner(task.dictionary), []
    stream = task.model.stream(task.loop, task.dictionary)
    for one in task.dev:
        end = max(word.end or 0 for word in aligner.align(one.path, " ".join(one.words)).words)
        samples, answered = with_pause(one.samples, 3), np.inf
        stream.start()
        for fed in range(160, len(samples), 160):
            results = stream.feed(samples[fed - 160 : fed])
            if fed / RATE > end and any(result.final for result in results):
                answered = fed / RATE
                break
        delays.append(answered - end)
    print(
        f"From the end of speech to the final result: median {np.median(delays):.2f} s, "
        f"95th percentile {np.percentile(delays, 95):.2f} s, longest {max(delays):.2f} s; "
        f"{sum(one <= 0.8 for one in delays)} of {len(delays)} within 0.8 s"
    )


def speed(task: Task) -> None:
    samples = np.concatenate([one.samples for one in task.dev[::4]])
    stream = task.model.stream(task.loop, task.dictionary)
    for block in (RATE // 100, RATE):
        began = time.process_time()
        finals(stream, samples, block)
        share = (time.process_time() - began) / (len(samples) / RATE)
        print(f"Blocks of {1000 * block // RATE} ms: {share:.1%} of one core")


def memory(task: Task) -> None:
    """The speech is AN4's with its silences cut out, so it has no pause."""
    blocks = [one.samples for one in task.dev]
    blocks = [samples[: len(samples) // 800 * 800].reshape(-1, 800) for samples in blocks]
    speech = np.concatenate([own[own.std(axis=1) > own.std() / 8] for own in blocks]).ravel()
    command = [sys.executable, "-m", "svmhtk", "listen", "--model", task.name]
    command += ["-w", str(task.loop), "--dict", str(task.dictionary)]
    for title, samples in (("speech", speech), ("silence", 0 * speech)):
        five_minutes, sizes = np.resize(samples, 300 * RATE).tobytes(), []
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
            assert process.stdin
            for _ in range(12):
                process.stdin.write(five_minutes)
                status = Path(f"/proc/{process.pid}/status").read_text()
                sizes.append(int(status.split("VmRSS:")[1].split()[0]) / 1024)
        print(f"MiB every five minutes of {title}:", *(f"{size:.1f}" for size in sizes))


def keywords(task: Task) -> None:
    stream, dev = task.model.stream(None, task.dictionary, keywords=KEYWORDS), []
    for one in task.dev:
        heard = words_of(finals(stream, one.samples))
        dev += [(one.words.count(word), heard.count(word)) for word in KEYWORDS]
    spoken, spotted = np.sum(dev, axis=0)
    hits = np.min(dev, axis=1).sum()
    print(f"Keywords: {hits} of {spoken} found, with {spotted - hits} false alarms")


FIGURES = {
    figure.__name__: figure
    for figure in (agreement, rejection, noise, keywords, delay, speed, memory)
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="*", choices=FIGURES, default=FIGURES)
    parser.add_argument("--libri5", type=Path, help="also compare with decode under its trigram")
    parser.add_argument(
        "--libri5-step", type=int, default=12, help="take every Nth of libri5 dev (12)"
    )
    args = parser.parse_args()
    task = Task(args)
    for name in args.only:
        FIGURES[name](task)
    if args.libri5:
        trigram(task, args.libri5, args.libri5_step)


if __name__ == "__main__":
    main()
