"""Teaches papermill to write Pig parameters. Importing this module registers the translator."""

import re

from papermill.engines import NBClientEngine
from papermill.translators import Translator, papermill_translators

__all__ = ["NBClientEngine", "PigTranslator"]

NAME = re.compile(r"_*[A-Za-z]\w*", re.ASCII)
SPECIAL = re.compile(r"['\\$\x00-\x1f]")


class PigTranslator(Translator):
    """Writes `%declare` lines such that `'$name'` in a later cell is exactly the given text."""

    @classmethod
    def translate(cls, val: object) -> str:
        if isinstance(val, list | tuple):
            # A list of paths or of numbers, as LOAD and IN take them.
            return "'" + ",".join(escaped(item) for item in val) + "'"
        return f"'{escaped(val)}'"

    @classmethod
    def assign(cls, name: str, str_val: str) -> str:
        if not NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of a Pig parameter")
        return f"%declare {name} {str_val}"

    @classmethod
    def comment(cls, cmt_str: str) -> str:
        return f"-- {cmt_str}"


def escaped(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        raise ValueError(f"a Pig parameter is text, a number or a list of those, not {value!r}")
    # The parameter uses up one backslash, and the string that it lands in reads the `\uXXXX` left.
    return SPECIAL.sub(lambda match: rf"\\u{ord(match[0]):04x}", str(value))


papermill_translators.register("pig", PigTranslator)  # type: ignore[no-untyped-call]
