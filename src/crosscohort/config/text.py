"""Read a config file with its values as they were typed.

YAML would turn the label `yes` into true and `010` into 8, and drop the first of two equal keys.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from crosscohort.errors import InputError


class _TextLoader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        start: [(tag, form) for tag, form in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"`{key.value}` is given twice; keep one", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_config(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_text(encoding="utf-8-sig"), _TextLoader)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = (
            "" if "twice" in str(error) else " Indent with spaces; quote text that has a colon."
        )
        raise InputError(f"{path}{line}: {error.problem}.{advice}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(
            f"{path}: it is not YAML that can be read. Save it as plain text."
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: it must hold keys and values, `studies:` among them.")
    return content


def as_typed(parsed: Mapping[str, Any], paths: Sequence[Path]) -> dict[str, Any]:
    """Undo what YAML did to the values of `paths` in Snakemake's merged config."""
    result = dict(parsed)
    for path in paths:
        text = read_config(path)
        result = _respell(result, yaml.safe_load(path.read_bytes()), text)
    return result


def _respell(merged: Any, parsed: Any, text: Any) -> Any:
    """Wherever `merged` still has the file's `parsed` value, use the file's `text`."""
    if merged == parsed:
        return text
    if not all(isinstance(part, dict) for part in (merged, parsed, text)):
        return merged
    return {
        key: _respell(value, parsed[key], text[key]) if key in parsed and key in text else value
        for key, value in merged.items()
    }
