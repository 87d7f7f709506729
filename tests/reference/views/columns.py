"""Records printed from templates. See docs/format/records.md."""

import re
from collections import Counter
from datetime import date, timedelta

from reference.layout import numbers_in
from reference.units import Units

SETTINGS, LAYOUT = 2, 1

ITEM = re.compile(
    rb"\x01(?P<use>[\xc0-\xff]{0,2}[\x80-\xbf])"
    rb"|\x02(?P<escaped>[12:])"
    rb"|\x02(?P<directive>[diYmobDjeHkMSa]|[cxXu][1-B]|T[0-B]|f[1-B][0-B]{2}[01])"
    rb"|[^\x01\x02]+"
)
DAYS_IN_400_YEARS = 146_097
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def parse(template, sizes):
    """Text as bytes, a use as the field's number, and a directive as (letter, *settings)."""
    items, at, has_number = [], 0, False
    while at < len(template):
        found = ITEM.match(template, at)
        assert found
        if found["use"]:
            field = sum(byte % 64 << 6 * i for i, byte in enumerate(found["use"]))
            assert 0 < field < len(sizes)
            has_number = sizes[field] == 0
            items.append(field)
        elif found["directive"]:
            letter, *settings = found["directive"]
            assert has_number and (chr(letter) != "T" or isinstance(items[-1], int))
            items.append((chr(letter), *(setting - 48 for setting in settings)))
        else:
            items.append(bytes([found["escaped"][0] - 48]) if found["escaped"] else found[0])
        at = found.end()
    return items


def fields_of(side, parts):
    """Each field's units, or its templates."""
    listed, sizes, units = numbers_in(side.layout[0]), [], []
    assert all(number < 2**62 for number in listed) and max(side.settings) <= 2**28
    while listed:
        sizes.append(listed.pop(0))
        units.append(None if sizes[-1] else Units(listed))
    *lines, rest = b"".join(parts).split(b"\n")
    assert 1 <= len(sizes) <= 21_845 and sizes[0] and len(lines) == sum(sizes) and not rest
    templates = (parse(line, sizes) for line in lines)
    return [own or [next(templates) for _ in range(m)] for m, own in zip(sizes, units, strict=True)]


def columns(side, parts):
    declared, selections, depths = [], {0: side.settings[0]}, {0: 0}
    for number, field in enumerate(fields_of(side, parts)):
        rows, column = selections[number], len(declared)
        declared += field.columns(rows) if isinstance(field, Units) else [(len(field), rows)]
        for label, template in enumerate([] if isinstance(field, Units) else field):
            for used in (item for item in template if isinstance(item, int)):
                selector, times = selections.setdefault(used, (column, Counter()))
                times[label] += 1
                depths[used] = depths[number] + 1
                assert used > number and selector == column and depths[used] <= 3
    return declared


def join(side, parts, columns):
    fields, values = fields_of(side, parts), map(columns.values, range(len(columns.declared)))
    queues = [iter(f.numbers(values) if isinstance(f, Units) else next(values)) for f in fields]
    out, v, time = bytearray(), None, (0, 0)

    def use(number):
        nonlocal v, time
        if isinstance(fields[number], Units):
            v = next(queues[number])
            return
        for item in fields[number][next(queues[number])]:
            if isinstance(item, int):
                use(item)
            elif isinstance(item, bytes):
                out.extend(item)
            elif item[0] == "T":
                time = divmod(v * 10 ** (18 - item[1]), 10**18)
            else:
                out.extend(printed(v, time, *item).encode())

    for _ in range(side.settings[0]):
        use(0)
    assert len(out) == side.settings[1]
    return out


def printed(v, time, letter, w=1, s=0, k=0, p=0):
    if letter in "df":
        whole, rest = divmod(abs(v), 10**s)
        decimals = f"{rest:0{s}}"[:s]
        decimals = decimals[:k] + decimals[k:].rstrip("0")
        return "-" * (v < 0) + f"{whole:0{w}}" + ".,"[p] * bool(decimals) + decimals
    if letter == "c":
        return f"{100 * (abs(v) // 60) + abs(v) % 60:0{w}}"
    if letter in "xX":
        return f"{v % 2**64:0{w}{letter}}"
    if letter == "i":
        return ".".join(map(str, (v % 2**32).to_bytes(4, "big")))
    days, second = divmod(time[0], 86_400)
    cycles, days = divmod(days, DAYS_IN_400_YEARS)  # Dates and weekdays both repeat after one.
    day = date(1970, 1, 1) + timedelta(days)
    return {
        "Y": f"{abs(day.year + 400 * cycles):04}",
        "m": f"{day.month:02}",
        "o": f"{day.month}",
        "b": MONTHS[day.month - 1],
        "D": f"{day.day:02}",
        "j": f"{day.day}",
        "e": f"{day.day:2}",
        "H": f"{second // 3600:02}",
        "k": f"{second // 3600}",
        "M": f"{second // 60 % 60:02}",
        "S": f"{second % 60:02}",
        "u": f"{time[1]:018}"[:w],
        "a": WEEKDAYS[day.weekday()],
    }[letter]
