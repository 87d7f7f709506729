"""An explanation in words and tables."""

from collections.abc import Iterator
from operator import attrgetter

from mdlzip.analysis.chains import CHAIN_CODES
from mdlzip.analysis.findings import Findings
from mdlzip.analysis.ranking import NULL, Row
from mdlzip.analysis.report.typesetting import Passage, TextTable
from mdlzip.analysis.scatter import Scatter
from mdlzip.analysis.wording import counted

_NAMED_OUTLIERS = 3
_LEAST_POSTERIOR = 0.001

# What a win for each code says of the data. A code that is not here is only named.
MEANINGS = {
    "stored": "the null theory, since no model saves as much as it costs",
    "huffman": "independent symbols, each with a whole-bit codeword",
    "tree": "a context tree of depth {order}",
    "ctw": "a mixture of all context trees to depth {order}",
    "poly": "a polynomial of degree {order}",
    "sorted": "repeated strings, found by block sorting",
    "mix": "a mixture of many contexts, learnt as it goes",
}


def passages(findings: Findings) -> list[Passage]:
    labels = findings.reading.labels
    report: list[Passage] = [findings.reading.description, grid(findings.hypotheses)]
    report += [_key(findings), *_left_out(findings.left_out), _verdict(findings)]
    if findings.misfit:
        report.append(f"No hypothesis fits well: under the winner, {findings.misfit}.")
    for structure in findings.shown_structures:
        report += structure.passages()
    if findings.only_structures:
        return report
    if comparison := " ".join([*_posterior(findings), *_disagreements(findings)]):
        report.append(comparison)
    if findings.curve:
        report += _curve(findings.curve, findings.order_asked)
    if findings.winner.code in ("tree", "ctw") and findings.tree:
        title = f"The best single tree has {counted(findings.tree.contexts, 'context')}"
        report += findings.tree.passages(labels, title)
    if findings.chain:
        which = "The Markov order asked for" if findings.order_asked else "The best Markov order"
        report += findings.chain.passages(labels, f"{which} is {findings.markov_order}")
    return report


def grid(rows: list[Row]) -> TextTable:
    header = ["code", "view", "order", "L(H)", "L(D|H)", "total", "behind", "odds", "length"]
    criteria = any(row.aic_bits is not None for row in rows)
    cells = []
    for row in rows:
        lengths = row.model_bits, row.data_bits, row.total_bits, row.behind_bits
        line = [row.code, row.symbols, _number(row.order), *map(_number, lengths)]
        line += [_odds(row.behind_bits), "encoded" if row.encoded else "priced"]
        cells.append([*line, _number(row.aic_bits), _number(row.bic_bits)] if criteria else line)
    return TextTable([*header, "AIC", "BIC"] if criteria else header, cells, left=(0, 1, 8))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}"


def _odds(behind_bits: float) -> str:
    return f"1:{2**behind_bits:.0f}" if behind_bits <= 10 else f"1:2^{behind_bits:.0f}"


def _key(findings: Findings) -> str:
    row = min(findings.hypotheses, key=attrgetter("header_bits"))
    rarer = [other for other in findings.hypotheses if other.header_bits > row.header_bits]
    key = (
        f"Lengths are in bits. Each total on {row.symbols} includes {row.header_bits:,} of header "
        f"and {row.layout_bits:,} of layout. The odds only compare these files."
    )
    if rarer:
        more_bits, names = rarer[0].header_bits - row.header_bits, [other.code for other in rarer]
        key += f" Naming {' or '.join(names)} takes {more_bits} more."
    if any(row.aic_bits is not None for row in findings.hypotheses):
        key += " AIC and BIC are formulas, to compare with L(H) + L(D|H)."
    if not all(row.encoded for row in findings.hypotheses):
        key += " A priced row was not written: --keep writes every row."
    return key


def _left_out(reasons: dict[str, str]) -> list[str]:
    codes: dict[str, list[str]] = {}
    for code, reason in reasons.items():
        codes.setdefault(reason, []).append(code)
    return [f"Left out {', '.join(names)}: {reason}." for reason, names in codes.items()]


def _verdict(findings: Findings) -> str:
    winner = findings.winner
    chain = "a Markov chain of order {order}" if winner.order else "independent symbols"
    meaning = MEANINGS.get(winner.code, chain if winner.code in (*CHAIN_CODES, "nml") else "")
    if winner.code in findings.structures:
        meaning = findings.structures[winner.code].meaning
    elif findings.reading.numeric and winner.order == 0:
        meaning = "a constant, which is the null theory of numbers"
    verdict = f"The winner is {winner.code}{meaning and ': '}{meaning.format(order=winner.order)}."
    if n := winner.hypothesis.symbols.shape.n:
        each = "number" if findings.reading.numeric else "symbol"
        rate = (winner.model_bits + winner.data_bits) / n
        verdict += f" Model and data take {rate:.3f} bits a {each}."
    if findings.ties:
        verdict += (
            f" It ties with {', '.join(row.name for row in findings.ties)}: "
            "a tie goes to the code that the format numbers first, then to the lower order."
        )
    return verdict


def _posterior(findings: Findings) -> Iterator[str]:
    if len(findings.posterior) > 1:
        code = next(row.code for row in findings.hypotheses if row.posterior is not None)
        noun = "degree" if findings.reading.numeric else "order"
        likely = {k: p for k, p in findings.posterior.items() if p >= _LEAST_POSTERIOR}
        shares = ", ".join(f"{p:.3f} for {noun} {k}" for k, p in likely.items())
        yield f"Under {code} alone, from unrounded lengths, the posterior is {shares}."


def _disagreements(findings: Findings) -> Iterator[str]:
    """Why each verdict on the order that differs from the main one does so."""
    rows, winner, posterior = findings.hypotheses, findings.winner, findings.posterior
    order = winner.order if findings.reading.numeric else findings.markov_order
    if findings.order_asked or order is None or winner.code in findings.structures:
        return
    if findings.curve and findings.curve.model.order != order:
        yield (
            "The line is taken all the same: it fits far better, and its file is longer only by a "
            "fixed field that a constant lacks."
        )
    chains = [row for row in rows if row.code in (NULL, *CHAIN_CODES)]
    if posterior and max(posterior, key=posterior.__getitem__) != order:
        if chains and chains[0].code == NULL:
            yield "Even so, no chain is shorter than the null theory, which counts as order 0."
        else:
            yield "The files rank these orders otherwise only by their rounding to whole bits."
    if winner.code in ("tree", "ctw") and winner.order != order:
        yield (
            f"The best chain has order {order}, and {winner.code} depth {winner.order}: a chain "
            "pays for every context of its order, and a tree only for those that matter."
        )
    bests = {row.code: row for row in reversed(chains) if row.code != NULL}
    if others := [row for row in bests.values() if row.order != order and row.posterior is None]:
        picks = " and ".join(f"{row.code} picks order {row.order}" for row in others)
        yield f"With other prices for the parameters, and a longer file, {picks}."
    rated = [row for row in rows if row.aic_bits is not None]
    if any(row.order == order for row in rated):
        picks = " and ".join(
            f"{name} picks order {pick}"
            for name in ("AIC", "BIC")
            if (pick := min(rated, key=attrgetter(f"{name.lower()}_bits")).order) != order
        )
        if picks:
            yield f"With one flat price for every parameter, used or not, {picks}."


def _curve(scatter: Scatter, asked: bool) -> Iterator[str]:
    which = "polynomial asked for" if asked else "best polynomial"
    text = f"The {which} is {scatter.model.description}"
    if count := len(scatter.outliers):
        named = scatter.outliers[:_NAMED_OUTLIERS]
        points = "; ".join(f"y = {scatter.y[at]:.12g} at x = {scatter.x[at]:.12g}" for at in named)
        text += (
            f" It sets apart {counted(count, 'outlier')}: {points}{'; …' * (count > len(named))}."
        )
    yield text
    if scatter.has_memory and scatter.correlations:
        yield (
            "The numbers have memory, which no polynomial describes: the lag-1 correlation is "
            "{:.2f}, and {:.2f} in the residuals.".format(*scatter.correlations)
        )
