"""Fills in the templates. A value is set as code unless a filter has made it safe, so forgetting one is harmless."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from bot.contract.command_paths import quote_file
from bot.contract.surfaces import is_test_file
from bot.report import text
from bot.report.text import Markdown

if TYPE_CHECKING:
    from jinja2 import Environment, Template

MAX_PASTED_FILES = 50


def _as_markdown(value: object) -> str:
    if isinstance(value, Markdown):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, list | tuple):
        return text.listed([_as_markdown(item) for item in value])
    return text.code(str(value))


def _as_pasted(value: object) -> str:
    if isinstance(value, Markdown):
        return value
    if isinstance(value, list | tuple):
        return _in_full(value)
    return text.visible(str(value), 2000)


def _in_full(items: Sequence[str]) -> Markdown:
    return text.listed([text.code(item, 2000) for item in items], most=MAX_PASTED_FILES)


def counted(items: int | Sequence[object], noun: str) -> Markdown:
    count = items if isinstance(items, int) else len(items)
    return Markdown(f"{count:,} {noun}{'' if count == 1 else 's'}")


def _names(logins: str | Sequence[str] | None) -> Markdown:
    return text.listed(
        [text.name(login) for login in ([logins] if logins is None or isinstance(logins, str) else logins)]
    )


def _why_not_proven(reason: str) -> Markdown:
    return Markdown(wording("not_proven")[reason]["why"])


_FILTERS: Mapping[str, Callable[..., Any]] = {
    "code": text.code,
    "counted": counted,
    "fenced": text.fenced,
    "files": lambda paths: Markdown(" ".join(map(quote_file, paths[:MAX_PASTED_FILES]))),
    "in_full": _in_full,
    "link": text.link,
    "mentions": text.mentions,
    "names": _names,
    "numbers": lambda numbers: text.listed([f"#{number:d}" for number in numbers]),
    "prose": text.prose,
    "safe": Markdown,
    "sentence": lambda words: Markdown(words[:1].upper() + words[1:]),
    "short": lambda sha: str(sha)[:7],
    "why_not_proven": _why_not_proven,
    "without_tests": lambda paths: [path for path in paths if not is_test_file(path)],
    "words": lambda name: text.prose(str(name).replace("_", " ")),
}


@cache
def _environment(finalize: Callable[[object], str]) -> "Environment":
    # The hook loads this module for every edit, and has nothing to say about most.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("bot.report"),
        undefined=StrictUndefined,
        finalize=finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    # Each rendering would copy them, and no template uses one.
    environment.globals.clear()
    environment.filters.update(_FILTERS)
    return environment


@cache
def wording(name: str, folder: str = "wording") -> Mapping[str, Any]:
    source = (Path(__file__).parent / f"{folder}/{name}.yml").read_text("utf-8")
    loaded: Mapping[str, Any] = yaml.load(source, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return loaded


@cache
def _compiled(source: str, pasted: bool) -> "Template":
    return _environment(_as_pasted if pasted else _as_markdown).from_string(source)


def say(source: str, context: Mapping[str, Any]) -> Markdown:
    filled = _compiled(source, False).render(context) if "{" in source else source
    return Markdown(" ".join(filter(None, filled.split(" "))).strip())


def paste(source: str, context: Mapping[str, Any]) -> str:
    """Text for a person to copy. It is shown in a fence, where nothing acts as markup."""
    return _compiled(source, True).render(context).strip()


def page(template: str, **context: Any) -> Markdown:
    return Markdown(_environment(_as_markdown).get_template(template).render(context).strip())


def lines(template: str, **context: Any) -> str:
    """Plain `Key: value` lines. No value can start a line of its own."""
    return _environment(_as_pasted).get_template(template).render(context).strip()


def record(template: str, **context: Any) -> Markdown:
    return text.fenced(lines(template, **context))
