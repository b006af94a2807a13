"""Front-end settings. Each field is the HTK configuration key of that name, with its default."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from svmhtk.errors import mismatch
from svmhtk.formats.config import Config, Setting
from svmhtk.formats.kinds import Kind
from svmhtk.frontend.config_keys import lookup

CHAINED_BASES = ("MELSPEC", "FBANK", "MFCC")  # each is computed from the one before
EXTRACTED_BASES = (*CHAINED_BASES, "PLP")
CEPSTRAL_BASES = ("MFCC", "PLP")
_PLP_FIELDS = ("lpcorder", "compressfact")
_OWN_FIELDS = ("causalnorm", "priormean")
# All that an on-load conversion of stored features is sure to depend on.
_DELTA_FIELDS = ("targetkind", "deltawindow", "accwindow", "thirdwindow", "simplediffs")
# The paper's 39 features, with each utterance's cepstral mean removed.
_DEFAULT_FEATURES = {
    "TARGETKIND": "MFCC_E_D_A_Z",
    "TARGETRATE": "100000.0",
    "WINDOWSIZE": "250000.0",
    "NUMCHANS": "26",
}
# Layers of kernels find their own accelerations, and gain from a finer spectrum in their place.
_FEATURES_FOR_TIED_STATES = _DEFAULT_FEATURES | {
    "TARGETKIND": "MFCC_0_D_Z",
    "NUMCHANS": "32",
    "NUMCEPS": "19",
    "LOFREQ": "60",
    "USEPOWER": "T",
    "CAUSALNORM": "T",
}
_LIMITS = {
    "targetrate": (1, 1e6),
    "sourcerate": (1, 1e6),
    "windowsize": (1, 1e8),
    "numchans": (2, 1000),
    "numceps": (1, 1000),
    "ceplifter": (0, 1000),
    "lpcorder": (2, 1000),
    "compressfact": (0.001, 0.999),
    "preemcoef": (0, 1),
    "deltawindow": (1, 1000),
    "accwindow": (1, 1000),
    "thirdwindow": (1, 1000),
}


@dataclass(frozen=True)
class FrontEnd:
    """The settings that turn audio into features. Times are in 100 ns, and frequencies in Hz."""

    targetkind: Kind | None = None  # None keeps the stored kind
    targetrate: float | None = None  # needed for audio
    sourcerate: float | None = None  # None takes the audio file's word
    windowsize: float = 256000.0
    zmeansource: bool = False
    preemcoef: float = 0.97
    usehamming: bool = True
    usepower: bool = False
    doublefft: bool = False
    numchans: int = 20
    lofreq: float = -1.0
    hifreq: float = -1.0
    numceps: int = 12
    ceplifter: int = 22
    cepscale: float = 1.0
    lpcorder: int = 12
    compressfact: float = 0.33
    rawenergy: bool = True
    enormalise: bool = True
    escale: float = 0.1
    silfloor: float = 50.0
    deltawindow: int = 2
    accwindow: int = 2
    thirdwindow: int = 2
    simplediffs: bool = False
    # These two keys are our own.
    causalnorm: bool = False  # _Z and ENORMALISE use only the frames so far
    priormean: tuple[float, ...] = ()  # of the statics, from which that running mean starts

    @classmethod
    def from_config(cls, config: Config, fixed: dict[str, Any] | None = None) -> "FrontEnd":
        """Read the settings. ``config`` may add to a model's ``fixed`` ones, not change them."""
        values = dict(fixed or {})
        if "targetkind" in values:
            values["targetkind"] = Kind.parse(values["targetkind"], "model")
        if "priormean" in values:
            values["priormean"] = tuple(values["priormean"])
        for field in dataclasses.fields(cls):
            setting = lookup(config, field.name.upper())
            if setting is None:
                continue
            value = _parse(setting, field.default)
            if value is None:
                continue
            if values.setdefault(field.name, value) != value:
                expected = f"{setting.name} = {values[field.name]} as in the model"
                raise mismatch(setting.place, expected, setting.value)
        return cls(**values)

    @property
    def extracts_features(self) -> bool:
        kind = self.targetkind
        return self.targetrate is not None and kind is not None and kind.base in EXTRACTED_BASES

    @property
    def dimension(self) -> int | None:
        """The number of features extracted from audio, or None if these settings extract none."""
        kind = self.targetkind
        if kind is None or not self.extracts_features:
            return None
        coefficients = self.numceps if kind.base in CEPSTRAL_BASES else self.numchans
        width = (coefficients + len(kind.extras)) * (1 + kind.differences)
        return width - 1 if "N" in kind else width  # _N drops the static energy

    def known(self, config: Config) -> dict[str, Any]:
        """Return the settings that a model should record, so that none is guessed.

        Defaults count as known only in a config that extracts features from audio.
        """
        values = {}
        is_plp = self.targetkind is not None and self.targetkind.base == "PLP"
        for name, value in vars(self).items():
            if (name in _PLP_FIELDS and not is_plp) or (name in _OWN_FIELDS and not value):
                continue
            given = lookup(config, name.upper()) is not None
            used_on_load = name in _DELTA_FIELDS and bool(config.paths and config.settings)
            if value is not None and (self.extracts_features or given or used_on_load):
                values[name] = value
        if self.targetkind:
            values["targetkind"] = str(self.targetkind)
        if self.priormean:
            values["priormean"] = list(self.priormean)
        return values


def with_default_features(config: Config, *, for_tied_states: bool = False) -> Config:
    """Return ``config`` with settings for feature extraction, if it has none."""
    if FrontEnd.from_config(config).extracts_features:
        return config
    values = _FEATURES_FOR_TIED_STATES if for_tied_states else _DEFAULT_FEATURES
    return config.with_defaults(values, "the default features")


def with_front_end(config: Config, recorded: dict[str, Any], place: str) -> Config:
    """Return ``config`` with a model's ``recorded`` settings, and resampling to its rate."""
    FrontEnd.from_config(config, fixed=recorded)  # which refuses a change
    values = {name.upper(): as_setting(value) for name, value in recorded.items()}
    return config.with_defaults(values | {"RESAMPLE": "T"}, place)


def as_setting(value: object) -> str:
    """Write a value as a config has it."""
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, list):
        return ",".join(map(as_setting, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def valid_range(field: str) -> tuple[float, float]:
    """Return the least and the greatest value of a numeric setting."""
    return _LIMITS.get(field, (-1e9, 1e9))


def _parse(setting: Setting, default: object) -> Kind | bool | float | tuple[float, ...] | None:
    """Parse a value as the type of its ``default``. Return None for HTK's ways to say unset."""
    if setting.name == "TARGETKIND":
        if setting.value.upper() == "ANON":
            return None
        return _usable(Kind.parse(setting.value, setting.place).without("CK"), setting.place)
    if isinstance(default, bool):
        return setting.as_bool()
    if isinstance(default, tuple):
        words = setting.value.split(",")
        return tuple(dataclasses.replace(setting, value=word).as_float() for word in words)
    value = setting.as_int() if isinstance(default, int) else setting.as_float()
    if default is None and value == 0:  # HTK's way to leave a rate unset
        return None
    low, high = valid_range(setting.name.lower())
    if not low <= value <= high:
        raise mismatch(setting.place, f"{setting.name} from {low:g} to {high:g}", setting.value)
    return value


def _usable(kind: Kind, place: str) -> Kind:
    for qualifier, needed in (("A", "D"), ("T", "A"), ("N", "D")):
        if qualifier in kind and needed not in kind:
            raise mismatch(place, f"_{needed} with _{qualifier}", kind)
    if "N" in kind and not kind.extras:
        raise mismatch(place, "_E or _0 with _N", kind)
    if "V" in kind:
        raise mismatch(place, "a kind without _V, which is not supported", kind)
    return kind
