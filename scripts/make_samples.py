"""Write the small samples in corpora/, or in the folder given as the argument.

Each is drawn from a model planted below. Only `Random.random` is called, because Python keeps its
sequence the same in every version.
"""

import sys
import textwrap
from pathlib import Path
from random import Random

WEATHER = {
    "sun": {"sun": 0.7, "cloud": 0.25, "rain": 0.05},
    "cloud": {"sun": 0.3, "cloud": 0.4, "rain": 0.3},
    "rain": {"sun": 0.1, "cloud": 0.3, "rain": 0.6},
}
PAGES = {
    "Paid Search": {"home": 0.2, "product": 0.8},
    "Paid Social": {"home": 0.7, "product": 0.3},
    "home": {"home": 0.1, "product": 0.8, "basket": 0.1},
    "product": {"home": 0.2, "product": 0.4, "basket": 0.4},
    "basket": {"product": 0.3, "checkout": 0.7},
    "checkout": {"home": 1.0},
}
# A context tree: the weights of A, C, G and T after the longest context that matches.
BASES = {
    "A": (4, 2, 2, 2),
    "C": (4, 3, 0.3, 3),
    "G": (1, 5, 3, 1),
    "T": (1, 2, 2, 5),
    "TT": (6, 1, 2, 1),
}
GRAMMAR = {
    "sentence": (
        "WHO DID the THING PLACE"
        "|TIME, WHO DID the LOOK THING"
        "|WHO DID the THING, and WHO DID the LOOK THING PLACE"
        "|WHO SAID that the THING was LOOK"
        "|the THING PLACE was LOOK, but WHO DID it TIME"
        "|nobody SAID why WHO DID the LOOK THING"
    ),
    "who": "the JOB|the AGE JOB|she|he|the JOB PLACE|they",
    "job": "miller|ferryman|weaver|baker|shepherd|clerk|smith|widow|pedlar|judge",
    "age": "old|young|tired|patient|stubborn|quiet",
    "did": "found|carried|mended|counted|hid|sold|watched|opened|forgot|weighed|borrowed",
    "said": "said|knew|wrote|wondered|believed",
    "thing": "letter|lantern|boat|key|basket|map|ledger|rope|clock|coat|bell|ladder",
    "look": "heavy|broken|small|wet|empty|narrow|green|stolen|crooked",
    "place": "by the river|in the market|under the bridge|at the gate|on the hill",
    "time": "in the morning|after dark|that winter|before the rain|once more",
}


def draw(rng, weights):
    """One key of `weights`, with a chance in proportion to its value."""
    point = rng.random() * sum(weights.values())
    for key, weight in weights.items():
        point -= weight
        if point < 0:
            return key
    return key


def pick(rng, options):
    return options[int(rng.random() * len(options))]


def walk(rng, chain, first, length):
    states = [first]
    while len(states) < length:
        states.append(draw(rng, chain[states[-1]]))
    return states


def coin(rng):
    """510 heads shuffled among 1,000 flips."""
    return "".join(sorted("H" * 510 + "T" * 490, key=lambda _: rng.random()))


def weather(rng):
    """1,000 days of a first-order chain, one a line."""
    return "\n".join(walk(rng, WEATHER, "sun", 1000)) + "\n"


def clicks(rng):
    """500 visits of 2 to 8 clicks, each starting from an advertisement."""
    rows = ["visit,page"]
    for visit in range(1, 501):
        first = pick(rng, ["Paid Search", "Paid Social"])
        rows += [f"{visit},{page}" for page in walk(rng, PAGES, first, pick(rng, range(2, 9)))]
    return "\n".join(rows) + "\n"


def gene(rng):
    """6,000 bases from a context tree with seven leaves."""
    bases = "A"
    while len(bases) < 6000:
        weights = BASES.get(bases[-2:]) or BASES[bases[-1]]
        bases += draw(rng, dict(zip("ACGT", weights, strict=True)))
    return ">gene1 drawn from a context tree\n" + textwrap.fill(bases, 60) + "\n"


def curve(rng):
    """200 points of y = 0.5x³ − 4x² + 6x + 10, with noise of standard deviation 2."""
    rows = ["x,y"]
    for i in range(200):
        x = i / 25
        noise = sum(rng.random() for _ in range(12)) - 6  # Nearly normal, with variance 1.
        rows.append(f"{x:.2f},{((0.5 * x - 4) * x + 6) * x + 10 + 2 * noise:.2f}")
    return "\n".join(rows) + "\n"


def expand(rng, rule):
    """One of the rule's phrases, with each word in capitals expanded in turn."""
    words = []
    for word in pick(rng, GRAMMAR[rule].split("|")).split():
        name = word.rstrip(",")
        words.append(expand(rng, name.lower()) + word[len(name) :] if name.isupper() else word)
    return " ".join(words)


def story(rng):
    """Some 20 kB of sentences from a small grammar."""
    paragraphs = []
    for _ in range(72):
        count = pick(rng, range(3, 8))
        sentences = [expand(rng, "sentence").capitalize() + "." for _ in range(count)]
        paragraphs.append(textwrap.fill(" ".join(sentences), 72))
    return "\n\n".join(paragraphs) + "\n"


SAMPLES = {
    "coin.txt": coin,
    "weather.txt": weather,
    "clicks.csv": clicks,
    "gene.fasta": gene,
    "curve.csv": curve,
    "story.txt": story,
}


def main():
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "corpora"
    folder.mkdir(parents=True, exist_ok=True)
    for name, make in SAMPLES.items():
        (folder / name).write_bytes(make(Random(1)).encode())


if __name__ == "__main__":
    main()
