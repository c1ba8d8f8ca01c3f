"""Reads a TOML file into typed tables, with errors that name the file, the key and the remedy."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from bayesmilter.config.settings import Config
from bayesmilter.errors import UserError
from bayesmilter.text import printable

T = TypeVar("T")

DEFAULT_PATH = Path("/etc/bayesmilter/bayesmilter.toml")


class ConfigError(UserError):
    """The config file cannot be used as it stands."""


def load_config(path: Path | None, *, again: bool = False) -> Config:
    """Read `path`. With None, read the default file, or take the defaults if there is none."""
    chosen = path or DEFAULT_PATH
    if again and chosen.exists() and not chosen.is_file():  # a pipe would block the service for good
        raise ConfigError(f"{chosen}: only a plain file can be read again")
    if path is None:
        return read_toml(DEFAULT_PATH, Config, missing_ok=True)
    return read_toml(path, Config)


def read_toml(path: Path, schema: type[T], *, missing_ok: bool = False) -> T:
    """Read `path` as a `schema`. A relative path in it starts at the file's own folder."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        if missing_ok and isinstance(error, FileNotFoundError):
            return schema()
        raise ConfigError(f"{path}: cannot read the config: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from None

    def to_path(_: type, value: object) -> Path:
        if not isinstance(value, str) or not value or "\0" in value:
            raise ValueError("write a path in quotes")
        try:
            return path.absolute().parent / Path(value).expanduser()
        except RuntimeError:
            raise ValueError(
                f"there is no home folder for {value.partition('/')[0]}; write the whole path"
            ) from None

    import tomllib  # not needed without a file, and slow to load

    try:
        return msgspec.convert(tomllib.loads(text), schema, dec_hook=to_path)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: {_syntax_problem(str(error), text)}") from None
    except RecursionError:
        raise ConfigError(f"{path}: not valid TOML: its brackets are nested too deeply") from None
    except msgspec.ValidationError as error:
        raise ConfigError(f"{path}: {printable(_value_problem(str(error), schema), 1000)}") from None
    except (ValueError, OverflowError) as error:  # such as a number with thousands of digits
        raise ConfigError(f"{path}: not valid TOML: {printable(str(error))}") from None


def _syntax_problem(complaint: str, text: str) -> str:
    place = re.search(r"at line (\d+)", complaint)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    key = line.partition("=")[0].strip()
    is_secret = "://" in line or re.search(r"\b(key|zone)\b", line)  # it may hold a password or an access key
    shown = f"{re.split(r'[^A-Za-z_.]', key)[0]} = ..." if is_secret else line.strip()
    return (
        f"not valid TOML: {complaint}: `{printable(shown)}`; "
        'write each setting once, as key = "text", key = 0.5 or key = true'
    )


def _value_problem(complaint: str, schema: type) -> str:
    """Reword msgspec's complaint in the file's own terms."""
    problem, _, place = complaint.partition(" - at `$")
    place = place.rstrip("`").lstrip(".")
    expected = _type_at(place, schema)
    if named := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        problem = f"{named[1]}: unknown key; {_remedy_for_unknown(named[1], expected, schema)}"
    elif named := re.fullmatch(r"Object missing required field `(.*)`", problem):
        problem = f"{named[1]}: missing; add it"
    elif problem.startswith(("Expected", "Invalid enum")):
        problem = f": wrong value; write {_in_words(expected)}"
        if place.endswith("[...]"):  # an unquoted domain reads as nested tables
            place, problem = place.removesuffix("[...]"), f"{problem}, after a name in quotes"
    elif not re.match(r'[\w.]+(".*")?: ', problem):
        problem = f": {problem}"
    place = re.sub(r"\[(\d+)\]", lambda index: f"[{int(index[1]) + 1}]", place)  # people count from 1
    return f"{place}.{problem}".replace(".:", ":", 1).lstrip(".")


def _type_at(place: str, schema: type) -> Any:
    from msgspec import inspect

    found: Any = inspect.type_info(schema)
    for step in re.findall(r"\w+|\[[^]]*]", place):
        found = found.types[0] if isinstance(found, inspect.UnionType) else found
        if isinstance(found, inspect.DictType):
            found = found.value_type
        elif isinstance(found, inspect.TupleType):
            found = found.item_types[0]
        elif step.startswith("["):
            found = found.item_type
        else:
            found = next(field.type for field in found.fields if field.encode_name == step)
    return found


def _remedy_for_unknown(key: str, table: Any, schema: type) -> str:
    from difflib import get_close_matches

    keys = [field.encode_name for field in table.fields]
    top = _type_at("", schema).fields
    homes = [f"under [{f.name}]" for f in top if key in (k.name for k in getattr(f.type, "fields", ()))]
    homes += ["above the first [table]" for f in top if f.name == key]
    if homes:
        return f"move it {' or '.join(homes)}"
    if close := get_close_matches(key.lower(), keys, n=1):
        return f"did you mean {close[0]}?"
    return f"remove it, or use one of: {', '.join(keys)}"


def _in_words(expected: Any) -> str:
    match type(expected).__name__:
        case "UnionType":
            return " or ".join(filter(None, map(_in_words, expected.types)))
        case "LiteralType":
            return " or ".join(f'"{value}"' for value in expected.values)
        case "VarTupleType" if hasattr(expected.item_type, "fields"):
            return "each entry under a heading in [[double brackets]]"
        case "VarTupleType":
            return f"a list in [brackets], each item {_in_words(expected.item_type)}"
        case "TupleType":
            return f"a list in [brackets] of {len(expected.item_types)} items"
        case "DictType":
            return 'a table with its names in quotes, like { "example.org" = 0.5 }'
        case "StructType":
            return "a table, under a heading in [brackets]"
        case "BoolType":
            return "true or false, without quotes"
        case "IntType":
            return "a whole number, without quotes"
        case "FloatType":
            return "a number, without quotes"
        case "NoneType":
            return ""
    return "text in quotes"
