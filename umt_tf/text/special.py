"""Ids that every vocabulary reserves. No text encodes to them."""

PAD = 0
UNK = 1
BOS = 2
EOS = 3
MASK = 4
FIRST_BYTE = 5
FIRST_LEARNED = FIRST_BYTE + 256

NEVER_GENERATED = (PAD, UNK, BOS, MASK)
