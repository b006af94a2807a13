"""Which HTK configuration keys svmhtk honours, refuses or lets pass."""

import logging

from svmhtk.errors import SvmhtkError
from svmhtk.formats.config import Config, Setting, read_config
from svmhtk.formats.text import NUMBER

log = logging.getLogger(__name__)

_CODING_KEYS = """SOURCEKIND TARGETKIND TARGETRATE WINDOWSIZE ZMEANSOURCE PREEMCOEF USEHAMMING
    USEPOWER DOUBLEFFT NUMCHANS LOFREQ HIFREQ NUMCEPS CEPLIFTER CEPSCALE RAWENERGY ENORMALISE
    ESCALE SILFLOOR DELTAWINDOW ACCWINDOW THIRDWINDOW SIMPLEDIFFS SAVECOMPRESSED SAVEWITHCRC
    LPCORDER COMPRESSFACT RESAMPLE"""
_FILE_KEYS = "SOURCEFORMAT SOURCERATE BYTEORDER STEREOMODE NATURALREADORDER NATURALWRITEORDER"
# The module prefixes under which each honoured key counts, strongest first.
_MODULES = (
    dict.fromkeys(_CODING_KEYS.split(), ("HPARM",))
    | dict.fromkeys(_FILE_KEYS.split(), ("HPARM", "HWAVE", "HSHELL"))
    | {"NONUMESCAPES": ("HSHELL",), "FORCEOUT": ("HREC",)}
    | dict.fromkeys(("ALLOWCXTEXP", "FORCECXTEXP", "ALLOWXWRDEXP", "CFWORDBOUNDARY"), ("HNET",))
)
# Keys that would change results, each with the one value (if any) at which it does nothing.
_NEUTRAL: dict[str, bool | float | str | None] = {
    "ADDDITHER": 0.0,
    "WARPFREQ": 1.0,
    "TARGETFORMAT": "HTK",
    "SOURCELABEL": "HTK",
    "TARGETLABEL": "HTK",
    "TRANSALT": 0.0,
    "TRANSLEV": 0.0,
    "EXTENDFILENAMES": True,
    **dict.fromkeys(("V1COMPAT", "USESILDET", "SAVEASVQ"), False),
    **dict.fromkeys(("FORCELEFTBI", "FORCERIGHTBI"), False),
    **dict.fromkeys(("STRIPTRIPHONES", "IGNORECASE", "STRIPCONTEXT", "NISTSCORE"), False),
    "FACTORLM": False,
    **dict.fromkeys(("CMEANDIR", "CMEANMASK", "CMEANPATHMASK", "MATTRANFN", "VQTABLE")),
    **dict.fromkeys(("VARSCALEDIR", "VARSCALEMASK", "VARSCALEPATHMASK", "VARSCALEFN")),
    **dict.fromkeys(("SIDEXFORMMASK", "SIDEXFORMEXT", "HEADERSIZE")),
}


def load_config(paths: list[str]) -> Config:
    """Read ``-C`` files, refusing what svmhtk lacks and warning of what HTK would ignore."""
    config = read_config(paths)
    last = {(setting.module, setting.name): setting for setting in config.settings}
    for setting in last.values():
        if setting.name.endswith("FILTER") or (setting.name in _NEUTRAL and _acts(setting)):
            raise SvmhtkError(f"{setting.place}: {setting} is not supported")
        if setting.name in _MODULES:
            if setting.module not in ("", *_MODULES[setting.name]):
                log.warning("%s: %s has no effect with that prefix", setting.place, setting)
        elif setting.name not in _NEUTRAL:
            _warn_if_misspelt(setting)
    return config


def lookup(config: Config, name: str) -> Setting | None:
    """Return the setting that counts for one of the honoured keys, if the config has any."""
    return config.find(name, _MODULES[name])


def flag(config: Config, name: str, *, default: bool = False) -> bool:
    """Return the value of an honoured key that is T or F."""
    setting = lookup(config, name)
    return setting.as_bool() if setting else default


def _acts(setting: Setting) -> bool:
    """Tell whether a key that svmhtk lacks has a value at which it would change results."""
    neutral = _NEUTRAL[setting.name]
    if isinstance(neutral, bool):
        return setting.as_bool() != neutral
    if isinstance(neutral, float):
        return not NUMBER.fullmatch(setting.value) or float(setting.value) != neutral
    return setting.value.upper() != neutral


def _warn_if_misspelt(setting: Setting) -> None:
    import difflib

    if near := difflib.get_close_matches(setting.name, _MODULES, n=1, cutoff=0.8):
        log.warning("%s: unknown key %s; did you mean %s?", setting.place, setting.name, near[0])
