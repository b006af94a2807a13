"""Every key that HTK 3.4.1 reads in HCopy, HParse, HVite, HResults and the modules behind them.

Each is honoured, or harmless because it could change no result here, or refused.
"""

import logging
import os
from typing import NamedTuple

from svmhtk.errors import SvmhtkError
from svmhtk.formats.config import Config, Setting, read_config
from svmhtk.formats.text import NUMBER

log = logging.getLogger(__name__)

_TOOLS = ("HCOPY", "HPARSE", "HVITE", "HRESULTS")


def _under(keys: str, *modules: str) -> dict[str, tuple[str, ...]]:
    return dict.fromkeys(keys.split(), modules)


# With the module prefixes under which each counts, strongest first.
# RESAMPLE, CAUSALNORM and PRIORMEAN are our own.
HONOURED = (
    _under(
        """SOURCEKIND TARGETKIND TARGETRATE WINDOWSIZE ZMEANSOURCE PREEMCOEF USEHAMMING USEPOWER
        DOUBLEFFT NUMCHANS LOFREQ HIFREQ NUMCEPS CEPLIFTER CEPSCALE LPCORDER COMPRESSFACT
        RAWENERGY ENORMALISE ESCALE SILFLOOR DELTAWINDOW ACCWINDOW THIRDWINDOW SIMPLEDIFFS
        SAVECOMPRESSED SAVEWITHCRC RESAMPLE CAUSALNORM PRIORMEAN""",
        "HPARM",
    )
    | _under(
        "SOURCEFORMAT SOURCERATE BYTEORDER STEREOMODE NATURALREADORDER NATURALWRITEORDER",
        "HPARM",
        "HWAVE",
        "HSHELL",
    )
    | _under("NONUMESCAPES", "HSHELL")
    | _under("ALLOWCXTEXP FORCECXTEXP ALLOWXWRDEXP CFWORDBOUNDARY", "HNET")
    | _under("FORCEOUT", "HREC")
    | _under("STRIPCONTEXT IGNORECASE SPEAKERMASK", "HRESULTS")
)

# By the reason why.
HARMLESS = {
    "they only trace, check or tidy up": """TRACE ABORTONERR MAXTRYOPEN PROTECTSTAKS CHKHMMDEFS
        ALLOWOTHERHMMS KEEPDISTINCT REORDERCOMPS NSTREAMS""",
    "they are for live audio": """LINEIN LINEOUT MICIN PHONESOUT SPEAKEROUT VOLUMETYPE AUDIOSIG
        MEASURESIL OUTSILWARN RECOUTPREFIX RECOUTSUFFIX""",
    "they are for saving or estimating HMMs": """SAVEBINARY SAVEBASECLASS SAVEGLOBOPTS
        SAVEINPUTXFORM SAVEREGTREE ORPHANMACFILE MAPTAU MINEGS MINOBS MINVAR MIXWEIGHTFLOOR""",
    "they act only with a key, flag or kind of model that is refused": """SELFCALSILDET SPEECHTHRESH
        SILDISCARD SILENERGY SPCSEQCOUNT SPCGLCHCOUNT SILGLCHCOUNT SILSEQCOUNT SILMARGIN
        WARPLCUTOFF WARPUCUTOFF FOURTHWINDOW USEOLDXFORMCVN NSAMPLES STARTSUBLAT ENDSUBLAT
        DISCRETELZERO PDE1BLOCKEND PDE2BLOCKEND PDETHRESHOLD1 PDETHRESHOLD2""",
    "they are for adaptation, whose flags are refused": """ADAPTKIND BASECLASS BLOCKSIZE REGTREE
        SPLITTHRESH TRANSKIND USEBIAS CMLLRADAPTKIND CMLLRBASECLASS CMLLRBLOCKSIZE CMLLRREGTREE
        CMLLRSPLITTHRESH MLLRCOVADAPTKIND MLLRCOVBASECLASS MLLRCOVBLOCKSIZE MLLRCOVREGTREE
        MLLRCOVSPLITTHRESH MLLRMEANADAPTKIND MLLRMEANBASECLASS MLLRMEANBLOCKSIZE MLLRMEANREGTREE
        MLLRMEANSPLITTHRESH MLLRCOV2CMLLR MLLRDIAGCOV INITNUISANCEFR INITNUISANCEFRIDENT
        NUMNUISANCEDIM KEEPXFORMDISTINCT MAXSEMITIEDITER MAXXFORMITER MINOCCTHRESH
        SAVESEMITIEDBINARY SAVESPKRMODELS SEMITIED2INPUTXFORM SEMITIEDFLOOR SEMITIEDMACRO
        SEMITIEDVFLOOR STATICSEMITIED STOREMINFO SWAPXFORMS""",
}


class Refused(NamedTuple):
    """A key that would change results."""

    modules: tuple[str, ...]
    neutral: bool | float | str | None = None  # the one value, if any, at which it does nothing


def _refused(
    keys: str, *modules: str, unless: bool | float | str | None = None
) -> dict[str, Refused]:
    return dict.fromkeys(keys.split(), Refused(modules, unless))


# So is every key that ends in FILTER.
REFUSED = (
    _refused("ADDDITHER", "HPARM", unless=0.0)
    | _refused("WARPFREQ", "HPARM", unless=1.0)
    | _refused("USESILDET HIGHDIFF", "HPARM", unless=False)
    | _refused(
        """CMEANDIR CMEANMASK CMEANPATHMASK VARSCALEDIR VARSCALEMASK VARSCALEPATHMASK VARSCALEFN
        SIDEXFORMMASK SIDEXFORMEXT MATTRANFN MATTRAN VQTABLE FORCEPKIND""",
        "HPARM",
    )
    | _refused("TARGETFORMAT", "HPARM", "HWAVE", "HCOPY", unless="HTK")
    | _refused("HEADERSIZE", "HWAVE")
    | _refused("SAVEASVQ", "HCOPY", unless=False)
    | _refused("V1COMPAT", "HPARM", "HLABEL", "HPARSE", unless=False)
    | _refused("EXTENDFILENAMES", "HSHELL", unless=True)
    | _refused("SOURCELABEL TARGETLABEL", "HLABEL", unless="HTK")
    | _refused("TRANSALT TRANSLEV", "HLABEL", unless=0.0)
    | _refused("HTKLABELTIMESCALE", "HLABEL", unless=1.0)
    | _refused("STRIPTRIPHONES", "HLABEL", unless=False)
    | _refused("LABELSQUOTE", "HLABEL")
    | _refused("HMMSETKIND", "HMODEL", unless="PLAIN")
    | _refused("FORCELEFTBI FORCERIGHTBI FACTORLM MARKSUBLAT", "HNET", unless=False)
    | _refused("REMDUPPRON", "HNET", unless=True)
    | _refused("ADDSILPHONES", "HNET")
    | _refused("LABFILEMASK", "HVITE")
    | _refused("REFLEVEL TESTLEVEL", "HRESULTS", unless=0.0)
    | _refused("NISTSCORE", "HRESULTS", unless=False)
    | _refused("MAXWORDLEN", "HRESULTS", unless=5.0)
    | _refused("PHRASELABEL", "HRESULTS", unless="SENT")
    | _refused("PHONELABEL", "HRESULTS", unless="WORD")
)


def load_config(paths: list[str], *, tool: str | None = None) -> Config:
    """Read ``-C`` files, refusing what svmhtk lacks and warning of what HTK would ignore.

    ``tool`` is the one of HTK's that the run stands in for. Its own keys then count too, and so
    does the config that the variable HCONFIG names.
    """
    if tool and (default := os.environ.get("HCONFIG")):
        paths = [default, *paths]
    config = read_config(paths)
    last = {(setting.module, setting.name): setting for setting in config.settings}
    for setting in last.values():
        if _is_refused(setting, tool):
            raise SvmhtkError(f"{setting.place}: {setting} is not supported")
        if setting.name in HONOURED:
            if setting.module not in ("", *HONOURED[setting.name]):
                log.warning("%s: %s has no effect with that prefix", setting.place, setting)
        elif setting.name not in REFUSED:
            _warn_if_misspelt(setting)
    return config


def lookup(config: Config, name: str) -> Setting | None:
    """Return the setting that counts for one of the honoured keys, if the config has any."""
    return config.find(name, HONOURED[name])


def flag(config: Config, name: str, *, default: bool = False) -> bool:
    """Return the value of an honoured key that is T or F."""
    setting = lookup(config, name)
    return setting.as_bool() if setting else default


def _is_refused(setting: Setting, tool: str | None) -> bool:
    """Tell whether a key that svmhtk lacks would change what HTK does here."""
    if setting.name.endswith("FILTER"):
        return True
    if setting.name not in REFUSED:
        return False
    modules, neutral = REFUSED[setting.name]
    readers = [module for module in modules if module not in _TOOLS or module == tool]
    if not readers or setting.module not in ("", *readers):
        return False
    if isinstance(neutral, bool):
        return setting.as_bool() != neutral
    if isinstance(neutral, float):
        return not NUMBER.fullmatch(setting.value) or float(setting.value) != neutral
    return setting.value.upper() != neutral


def _warn_if_misspelt(setting: Setting) -> None:
    import difflib

    if any(setting.name in keys.split() for keys in HARMLESS.values()):
        return
    if near := difflib.get_close_matches(setting.name, HONOURED, n=1, cutoff=0.8):
        log.warning("%s: unknown key %s; did you mean %s?", setting.place, setting.name, near[0])
