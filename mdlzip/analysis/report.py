"""An explanation in words and tables."""

from mdlzip.analysis.chains import CHAIN_CODES
from mdlzip.analysis.findings import Findings
from mdlzip.analysis.ranking import NULL, Row
from mdlzip.analysis.typesetting import Passage, Table, counted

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
    report: list[Passage] = [findings.reading.description, _table(findings.hypotheses)]
    report += [_key(findings), *_left_out(findings.left_out), _verdict(findings)]
    if findings.curve:
        report.append(findings.curve.description)
    if findings.winner.code in ("tree", "ctw") and findings.tree:
        title = f"The best single tree has {counted(findings.tree.contexts, 'context')}"
        report += findings.tree.passages(labels, title)
    if findings.chain:
        which = "The Markov order asked for" if findings.order_asked else "The best Markov order"
        report += findings.chain.passages(labels, f"{which} is {findings.markov_order}")
    return report


def _table(rows: list[Row]) -> Table:
    header = ["code", "view", "order", "L(H)", "L(D|H)", "total", "behind", "odds", "length"]
    criteria = any(row.aic_bits is not None for row in rows)
    cells = []
    for row in rows:
        lengths = row.model_bits, row.data_bits, row.total_bits, row.behind_bits
        line = [row.code, row.symbols, _number(row.order), *map(_number, lengths)]
        line += [_odds(row.behind_bits), "encoded" if row.encoded else "priced"]
        cells.append([*line, _number(row.aic_bits), _number(row.bic_bits)] if criteria else line)
    return Table([*header, "AIC", "BIC"] if criteria else header, cells, left=(0, 1, 8))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}"


def _odds(behind_bits: float) -> str:
    return f"1:{2**behind_bits:.0f}" if behind_bits <= 10 else f"1:2^{behind_bits:.0f}"


def _key(findings: Findings) -> str:
    row = next((row for row in findings.hypotheses if row.code != NULL), findings.winner)
    key = (
        f"Lengths are in bits. Each total on {row.symbols} includes {row.header_bits:,} of header "
        f"and {row.layout_bits:,} of layout."
    )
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
    verdict = f"The winner is {winner.code}{meaning and ': '}{meaning.format(order=winner.order)}."
    if n := winner.hypothesis.symbols.shape.n:
        each = "number" if findings.reading.numeric and winner.code != NULL else "symbol"
        rate = (winner.model_bits + winner.data_bits) / n
        verdict += f" Model and data take {rate:.3f} bits a {each}."
    if findings.ties:
        verdict += (
            f" It ties with {', '.join(row.name for row in findings.ties)}: "
            "a tie goes to the code that the format numbers first, then to the lower order."
        )
    return verdict
