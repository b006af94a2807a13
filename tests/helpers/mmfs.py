"""A small MMF, and HTK's binary spelling of any MMF."""

import re
import struct

MACROS = """~o <STREAMINFO> 1 2 <VECSIZE> 2<NULLD><MFCC_0><DIAGC>
~u "zero" <Mean> 2 0 0 ~V unit <variance> 2 1 4
~m "g" ~u "zero" ~v unit
~s "quiet" <NumMixes> 3 <Mixture> 1 0.25 ~m "g"
<Mixture> 3 0.75 <Mean> 2 1 2<Variance> 2 3 4<GConst> 9
~t "tee" <TransP> 3  0 0.8 0.2  0 0.9 0.1  0 0 0
"""
MODELS = """~h "a" <BeginHMM> <VecSize> 2 <NumStates> 3 <State> 2 ~s "quiet" ~t "tee" <EndHMM>
~h "b" <BeginHMM> <NumStates> 3 <State> 2 ~s "quiet" ~t "tee" <EndHMM>"""
CODES = {
    "BEGINHMM": (0, ""), "ENDHMM": (2, ""), "NUMMIXES": (3, "h"), "NUMSTATES": (4, "h"),
    "STREAMINFO": (5, "hh"), "VECSIZE": (6, "h"), "NULLD": (7, ""), "STATE": (15, "h"),
    "MIXTURE": (17, "h"), "MEAN": (20, "h"), "VARIANCE": (21, "h"), "GCONST": (24, ""),
    "TRANSP": (27, "h"),
}  # fmt: skip


def as_binary(text):
    """As HTK's -B writes it: a colon, a code, int16 counts and then float32 values."""

    def coded(match):
        if (tag := match[1].decode().upper()) not in CODES:
            return match[0].upper()
        (code, counts), values = CODES[tag], match[2].split()
        numbers = [*map(int, values[: len(counts)]), *map(float, values[len(counts) :])]
        return b":" + struct.pack(f">B{counts}{len(values) - len(counts)}f", code, *numbers)

    return re.sub(rb"<(\w+)>([^<~]*)", coded, text.encode())
