"""Whether a word is a path. `src/a.py` is, `read/write` is not, and `billing/invoices` depends on where it stands."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from bot.contract.markup.inline import QUOTED
from bot.contract.regex import regex
from bot.contract.text import words


class Shape(IntEnum):
    PROSE = 0
    WORD = 1  # `billing`: a path only in a list of paths
    LIKELY = 2  # `billing/invoices`, `docs`: a path under a label that asks for paths
    PATH = 3


class Mention(NamedTuple):
    path: str
    shape: Shape


_EXTENSIONS = words(
    """adoc astro bash bat bazel bicep bzl c cc cfg cjs clj cljs cmake conf cpp cs csproj css csv cts cu cxx dart
    dockerfile ejs elm env erb erl ex exs feature fs gd gemspec gif go gql gradle graphql groovy h haml hbs hcl heex hh
    hpp hs htm html ico in ini ipynb j2 java jinja jl jpeg jpg js json json5 jsonc jsonl jsx key kt kts less liquid lock
    lua m md mdx mjs mk ml mm mod mts nix pbxproj pdf pem php pl plist png po prisma properties props proto ps1 py pyi
    pyx r rake razor rb rs rst sass sbt scala scss sh sln snap sol sql sum svelte svg swift tex tf tfvars tmpl toml tpl
    ts tsv tsx twig txt vue webp xaml xml yaml yml zig zsh"""
)
_FILE_NAMES = words(
    """makefile dockerfile containerfile gemfile rakefile procfile pipfile podfile justfile jenkinsfile vagrantfile
    brewfile caddyfile codeowners"""
)
_SHOUTED_FILE_NAMES = words("LICENSE LICENCE NOTICE README CHANGELOG VERSION BUILD WORKSPACE AUTHORS COPYING")
_FOLDERS = words(
    """src lib libs test tests spec specs docs doc pkg cmd internal packages crates scripts tools bin vendor dist
    node_modules third_party __tests__ examples e2e infra terraform migrations fixtures components utils"""
)
# Folders that are as often a route or an ordinary word.
_LIKELY_FOLDERS = words(
    """app apps api web cli config services modules public assets static templates frontend backend server client core
    build db deploy include charts helm k8s pages source generated legacy"""
)
_PAIRED_WORDS = words(
    """and or read write execute delete create update edit yes no on off true false n a i o w input output in out client
    server frontend backend front-end back-end ui ux ci cd get post put patch head options http https tcp udp ip ios
    android mac macos windows linux light dark import export add remove enable disable start stop pass fail allow deny
    open close show hide list grid request response login logout signup upload download encode decode before after
    desktop mobile web tablet dev staging prod production user users admin admins b min max copy paste undo redo api cli
    chrome firefox safari edge unit integration sync async public private js ts css html json yaml xml csv c"""
)
# What people upload, and an agent is hardly ever confined to. The text formats prove nothing by themselves.
_UPLOADS = words(
    """png jpg jpeg gif webp bmp tif tiff heic avif ico pdf doc docx xls xlsx ppt pptx odt rtf zip gz tar rar 7z mp3 mp4
    wav ogg mov avi mkv webm"""
)
_TEXT_UPLOADS = words("svg csv tsv txt")
_MEDIA_TYPE = regex(
    r"(?:image|audio|video|font|multipart)/[\w*+.-]+|\*/\*|application/(?:json|xml|pdf|zip|\*|octet-stream|x-\S+|vnd\S+)"
    r"|text/(?:plain|html|csv|css|xml|markdown|javascript|\*)"
)
_PRODUCT = regex(
    r"(?:node|next|nuxt|vue|react|express|three|d3|chart|ember|nest|angular|alpine|pdf"
    r"|p5|moment|day|video|solid|backbone)\.js",
    re.I,
)
_HOST = regex(r"[\w*.-]+\.(?:com|org|net|io|dev|co|edu|gov|ai|app|local|internal)", re.IGNORECASE)
_NEVER_IN_A_PATH = regex(r"""[:=|<>"`;!\x00-\x1f]|^[@#$~-]|\(\)|//|\?$|^\W*+\d[\d\W]*+$""")
# One end of a bold phrase, and a time zone.
_ONLY_LOOKS_SO = regex(r"\*\*[^\W_]+|[^\W_]+[.:!?]?\*\*:?|(?:Africa|America|Asia|Australia|Europe|Pacific)/[A-Z]\w+")
_IN_QUOTES = regex(QUOTED)
_GITHUB_FILE = regex(r"https://github\.com/[^/]+/[^/]+/(?:blob|tree)/[^/]+/([^#?]+).*")
_LINE_SUFFIX = regex(r"(?<=\w)(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?|::[\w:]+)$")
_EMPHASIS = regex(r"\*\*(?![/.*])(.+)\*\*|\*(?![/.*_-])([^*]+[./][^*]*[^*./_-])\*|_(?!_)(.+[./].*[^_])_")


@lru_cache(maxsize=4096)
def as_mention(word: str) -> Mention:
    """A word less its quotes, emphasis and Markdown escapes. A link or a `file:line` stands for its file."""
    if len(word) > 1000:
        return Mention(word, shape_of(word))
    if quoted := _IN_QUOTES.fullmatch(word) is not None:
        word = word[1:-1].strip()
    elif found := _EMPHASIS.fullmatch(word):
        word = found[found.lastindex or 0]
    if "\\" in word and not quoted and ("/" in word or "\\*\\*" in word or "\\_\\_" in word):
        word = re.sub(r"\\([*_\[\]()])", r"\1", word)
    path = link[1] if (link := _GITHUB_FILE.fullmatch(word)) else _LINE_SUFFIX.sub("", word)
    return Mention(path, shape_of(path, quoted=quoted))


def normalise(pattern: str, *, restrictive: bool) -> str:
    """Forward slashes, and no leading `./` or `/` unless that is all that keeps a name from matching at any depth."""
    pattern = pattern.strip().replace("\\", "/")
    if pattern.endswith("/..."):  # Go's way to say "and everything below"
        pattern = pattern.removesuffix("...") + "**"
    relative = re.sub(r"^(?:\.?/|\s)+", "", pattern)
    if pattern and relative in ("", "."):
        return "**"
    floats = "/" not in relative.rstrip("/") and (restrictive or "*" in relative or "?" in relative)
    return f"/{relative}" if floats and relative != pattern and relative != "**" else relative


def shape_of(word: str, *, quoted: bool = False) -> Shape:
    path = word.replace("\\", "/")
    if not path or _NEVER_IN_A_PATH.search(path) or _MEDIA_TYPE.fullmatch(path):
        return Shape.PROSE
    if path in ("*", ".", "./"):
        return Shape.LIKELY
    names = [name for name in path.split("/") if name]
    if not names or (not quoted and (_PRODUCT.fullmatch(names[0]) or _ONLY_LOOKS_SO.fullmatch(path))):
        return Shape.PROSE
    if "." in names[0][1:] and _HOST.fullmatch(names[0]) and not _is_file_name(names[0]):
        return Shape.PROSE
    if " " in path and " " in re.sub(r"\{[^{}]*\}", "", path):
        names_a_file = _is_file_name(names[-1]) or path.endswith(("/", "*"))
        is_title = quoted and names[0][0].isupper() and "/" in path  # `Old Builds/`, as against `rm -r old/`
        return Shape.PROSE if not names_a_file else Shape.LIKELY if " " in names[0] and not is_title else Shape.PATH
    if _is_file_name(names[-1]) or "**" in path or path.startswith(("./", "../")):
        return Shape.PATH
    if "/" not in path:
        return _shape_of_name(path, quoted)
    if names[0].lower() in _FOLDERS or names[0].startswith("."):
        is_pair = path.lower() in ("docs/tests", "tests/docs", "docs/examples", "examples/docs")
        return Shape.LIKELY if is_pair and not quoted else Shape.PATH
    if path.startswith("/"):
        return Shape.LIKELY  # or a route
    if path.endswith("/") or "*" in path or "{" in path:
        return Shape.PATH
    if all(name.lower() in _PAIRED_WORDS for name in names):
        return Shape.LIKELY if quoted and names[0] in _LIKELY_FOLDERS else Shape.PROSE
    if quoted or names[0] in _LIKELY_FOLDERS or any(name in _FOLDERS for name in names) or "_" in path:
        return Shape.PATH
    return Shape.LIKELY if path[0].islower() else Shape.WORD


def is_folder_name(word: str) -> bool:
    return word in _FOLDERS or word in _LIKELY_FOLDERS


def is_plain_folder_path(word: str) -> bool:
    """`src` or `billing/invoices`, as against a route or a pair such as `admin/editor` and `en/us`."""
    names = word.split("/")
    is_code = word.strip("/").partition("/")[0] in ("src", "lib", "tests", "test", "docs", "pkg")
    return is_code or (len(names) > 1 and all(len(name) > 2 and name not in _PAIRED_WORDS for name in names))


def are_upload_types(patterns: Iterable[str]) -> bool:
    """`*.png, *.jpg`, as a form's error message lists them."""
    kinds = {kind for path in patterns for kind in (re.findall(r"\w+", path.lower()) if path[:2] == "*." else [""])}
    return bool(kinds & _UPLOADS) and kinds <= _UPLOADS | _TEXT_UPLOADS


def is_bare_file_name(path: str) -> bool:
    return "/" not in path and "*" not in path and _is_file_name(path)


def _is_file_name(name: str) -> bool:
    stem, _, extension = name.rpartition(".")
    return bool(stem and extension.lower() in _EXTENSIONS) or name.partition(".")[0].lower() in _FILE_NAMES


def _shape_of_name(name: str, quoted: bool) -> Shape:
    if name.startswith("."):
        is_extension = name[1:].lower() in _EXTENSIONS and name != ".env"
        return Shape.PATH if name[1:2].islower() and not is_extension else Shape.PROSE
    if "*" in name or ("{" in name and "." in name):
        return Shape.PATH if "." in name else Shape.LIKELY
    if name in _SHOUTED_FILE_NAMES or is_folder_name(name):
        return Shape.LIKELY
    if not re.fullmatch(r"[\w.-]+", name) or name in ("e.g", "i.e", "etc"):
        return Shape.PROSE
    return Shape.LIKELY if quoted and not name.isupper() else Shape.WORD if name.islower() else Shape.PROSE
