"""The Gregorian calendar, with days counted from 1970-01-01. Inside, years begin in March."""

import numpy as np

from mdlzip.arrays import i64
from mdlzip.kernels import step

DAY_SECONDS = 86_400
MONTH_NAMES = np.frombuffer(b"JanFebMarAprMayJunJulAugSepOctNovDec ", np.uint8)
WEEKDAY_NAMES = np.frombuffer(b"ThuFriSatSunMonTueWed ", np.uint8)  # From that of day 0.

_EPOCH = 719_468  # The days from 0000-03-01.
_ERA, _CENTURY, _OLYMPIAD = 146_097, 36_524, 1_461  # The days in 400, 100 and 4 years.


@step
def day_number(year: int, month: int, day: int) -> int:
    year, month = year - i64(month < 3), (month + 9) % 12
    return (
        365 * year
        + year // 4
        - year // 100
        + year // 400
        + (153 * month + 2) // 5
        + day
        - 1
        - _EPOCH
    )


@step
def date_of(number: int) -> tuple[int, int, int]:
    eras, days = divmod(number + _EPOCH, _ERA)
    centuries = min(days // _CENTURY, 3)
    olympiads, days = divmod(days - centuries * _CENTURY, _OLYMPIAD)
    years = min(days // 365, 3)
    days -= 365 * years
    month = (5 * days + 2) // 153
    year = 400 * eras + 100 * centuries + 4 * olympiads + years + i64(month >= 10)
    return year, (month + 2) % 12 + 1, days - (153 * month + 2) // 5 + 1
