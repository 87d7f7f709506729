"""The number of each thing that is known before a byte. A context is any set of them."""

BYTE_1 = 0  # The last byte, and so on back.
BYTE_2 = 1
BYTE_3 = 2
BYTE_4 = 3
BYTE_5 = 4
BYTE_6 = 5
BYTES_7_8 = 6
BYTES_9_12 = 7
HIGH_1 = 8  # The high half of the last byte, and so on back.
HIGH_2 = 9
HIGH_3_4 = 10
PHASE = 11  # The position modulo 4.
EXPECTED = 12  # What the match model expects.
WORD = 13
WORD_1 = 14  # The word before.
WORD_2 = 15
SKELETON = 16  # The last few kinds of character.
COLUMN = 17  # In a record, or else in a line.
ABOVE = 18
ABOVE_RIGHT = 19
ABOVE_LEFT = 20
ABOVE_2 = 21
FOLLOWER = 22  # What came after the last byte the last time,
FOLLOWERS = 23  # the last two times,
PAIR_FOLLOWERS = 24  # and after the last two bytes the last two times.
LINE_START = 25
BRACKET = 26  # The innermost that is open.
FIELD_NUMBER = 27
FIELD = 28
FIELD_1 = 29  # The field before.
FIELD_ABOVE = 30  # The byte at this offset in the field one period back.
FIELD_OFFSET = 31  # And whether the two fields agreed on the last byte.

FEATURES = 32
