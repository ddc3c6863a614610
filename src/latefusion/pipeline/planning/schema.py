"""Loading the config and checking it, with a message that names the key and the nearest valid one."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012

from latefusion.errors import InputError, unknown_name

WORDS = {"true": True, "false": False, "null": None, "none": None}


def typed(value: Any, keep: tuple[str, ...] = ()) -> Any:
    """The number or boolean that text spells. Nested --config values, and 1e-4 in YAML, arrive as text."""
    if isinstance(value, list):
        return [typed(entry, keep) for entry in value]
    if isinstance(value, dict):
        return {key: typed(entry, keep) for key, entry in value.items()}
    if not isinstance(value, str) or value in keep:
        return value
    for number in (int, float):
        try:
            return number(value)
        except ValueError:
            continue
    return WORDS.get(value.lower(), value)


def shipped_config(root: Path) -> dict[str, Any]:
    return merged(_load(root / "workflow" / "networks.yaml"), _load(root / "config.yaml"))


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    from snakemake.utils import update_config  # jobs import this module, and their environment may lack it

    config = deepcopy(base)
    update_config(config, changes)
    return config


def checked(config: dict[str, Any], schemas: Path, suite_keys: dict[str, Any]) -> dict[str, Any]:
    """A valid copy of `config`. Text stands for a number, a boolean or a list of one, where those are due.

    `suite_keys` has the schema of each key that an experiment adds to a suite.
    """

    @cache
    def retrieve(name: str) -> Resource[Any]:
        return DRAFT202012.create_resource(_load(schemas / name))

    schema = retrieve("config.schema.yaml").contents
    schema["$defs"]["suite"]["properties"] |= suite_keys
    registry: Any = Registry(retrieve=retrieve)  # type: ignore[call-arg]
    validator = Draft202012Validator(schema, registry=registry)
    config = deepcopy(config)
    errors = list(validator.iter_errors(config))
    if errors:
        for error in _flattened(errors):
            _retype(config, error)
        errors = list(validator.iter_errors(config))
    if errors:
        raise InputError(_explain(best_match(errors)))
    return config


def _load(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return yaml.load(file, getattr(yaml, "CSafeLoader", yaml.SafeLoader))  # ten times as fast
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def _flattened(errors: list[ValidationError]) -> Iterator[ValidationError]:
    for error in errors:
        yield error
        yield from _flattened(error.context)


def _retype(config: dict[str, Any], error: ValidationError) -> None:
    if error.validator not in ("type", "enum") or "propertyNames" in error.absolute_schema_path:
        return
    *parents, key = error.absolute_path
    holder: Any = config
    for parent in parents:
        holder = holder[parent]
    if error.validator_value == "array" and isinstance(error.instance, str):
        holder[key] = [error.instance]
    elif isinstance(error.instance, str):
        holder[key] = typed(error.instance)
    elif type(error.instance) is int and "string" in str(error.validator_value):
        holder[key] = str(error.instance)  # a folder named 2024


def _explain(error: Any) -> str:
    place = ".".join(map(str, error.absolute_path))
    where = f"In the config, under {place}:" if place else "In the config:"
    if error.validator == "additionalProperties":
        valid = error.schema.get("properties", {})
        return (
            f"{where} {unknown_name('key', next(key for key in error.instance if key not in valid), valid)}"
        )
    if error.validator == "enum":
        return f"{where} {unknown_name('value', error.instance, error.validator_value)}"
    if error.validator == "pattern" and "propertyNames" in error.absolute_schema_path:
        return f"{where} {error.instance!r} cannot be a name. Use A to Z, digits, _ and -."
    return f"{where} {error.message}."
