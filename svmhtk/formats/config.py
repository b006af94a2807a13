"""HTK configuration files: ``[MODULE:] NAME = value``."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from svmhtk.errors import mismatch
from svmhtk.formats.text import STRING, parse_float, read_lines, unquote
from svmhtk.limits import MOST

_SETTING = re.compile(rf"(?:(\w+)\s*:\s*)?(\w+)\s*=\s*({STRING})(?:\s+#.*)?", re.ASCII)
_INCLUDE = re.compile(rf"#\s*include\s+(?=[\"'])({STRING})", re.ASCII)
_BOOLEANS = {"T": True, "TRUE": True, "F": False, "FALSE": False}


@dataclass(frozen=True)
class Setting:
    """One line of a configuration file."""

    module: str  # upper case; empty when the line has no prefix
    name: str  # upper case
    value: str
    place: str

    def as_bool(self) -> bool:
        if self.value.upper() not in _BOOLEANS:
            raise mismatch(self.place, f"T or F for {self.name}", repr(self.value))
        return _BOOLEANS[self.value.upper()]

    def as_float(self) -> float:
        if re.fullmatch(r"0[0-7]+", self.value) and int(self.value) > 7:
            found = f"{self.value}, which HTK reads as octal"
            raise mismatch(self.place, f"a number with no leading zero for {self.name}", found)
        return parse_float(self.value, self.place, f"a number for {self.name}")

    def as_int(self) -> int:
        if not (value := self.as_float()).is_integer():
            raise mismatch(self.place, f"a whole number for {self.name}", self.value)
        return int(value)

    def __str__(self) -> str:
        prefix = f"{self.module}: " if self.module else ""
        return f"{prefix}{self.name} = {self.value}"


@dataclass(frozen=True)
class Config:
    """The settings of all the ``-C`` files, in the order in which they were read."""

    settings: tuple[Setting, ...] = ()
    paths: tuple[str, ...] = ()  # of the files, with those that they include

    def with_defaults(self, values: dict[str, str], place: str) -> "Config":
        """Return the config with ``values`` for the keys that it does not set itself."""
        defaults = [Setting("", name, value, place) for name, value in values.items()]
        return Config((*defaults, *self.settings), self.paths)

    def followed_by(self, setting: Setting) -> "Config":
        """Return the config with one more setting at its end, such as a flag's."""
        return Config((*self.settings, setting), self.paths)

    def without(self, name: str) -> "Config":
        """Return the config with no setting of one key."""
        return Config(
            tuple(setting for setting in self.settings if setting.name != name), self.paths
        )

    def find(self, name: str, modules: Iterable[str]) -> Setting | None:
        """Return the setting that counts for the key ``name``.

        That is the last one for the first of ``modules`` that has any, or else the last one with
        no module prefix.
        """
        for module in (*modules, ""):
            for setting in reversed(self.settings):
                if (setting.module, setting.name) == (module, name):
                    return setting
        return None


NO_CONFIG = Config()


def read_config(paths: Iterable[str]) -> Config:
    """Read configuration files in order, with the files that they include."""
    all_paths: list[str] = []
    settings = [setting for path in paths for setting in _read_file(path, all_paths, depth=0)]
    return Config(tuple(settings), tuple(all_paths))


def _read_file(path: str, all_paths: list[str], depth: int) -> list[Setting]:
    all_paths.append(path)
    settings = []
    for place, text in read_lines(path):
        if include := _INCLUDE.match(text):
            if depth == MOST["nested includes"]:
                raise mismatch(place, f"at most {depth} nested includes", "more (a cycle?)")
            # As in HTK, a bare name is beside this file, and a path starts from the working folder.
            name = unquote(include[1], place)
            beside = os.path.join(os.path.dirname(path), name)
            usual, other = (name, beside) if os.path.dirname(name) else (beside, name)
            included = other if os.path.exists(other) and not os.path.exists(usual) else usual
            settings += _read_file(included, all_paths, depth + 1)
        elif not text.startswith("#"):
            if not (match := _SETTING.fullmatch(text)):
                raise mismatch(place, "[MODULE:] NAME = value", repr(text))
            module, name, value = match.groups("")
            settings.append(Setting(module.upper(), name.upper(), unquote(value, place), place))
    return settings
