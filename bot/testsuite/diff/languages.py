"""How each language writes a test, a skip and an assertion.

Sets of words are kinds of node in the language's grammar. Expressions run on code whose comments and strings are
blanked, so text in a string is never taken for a marker.
"""

import re
from dataclasses import dataclass, replace

from bot.contract.regex import regex
from bot.contract.surfaces import is_test_file

_NEVER = r"(?!)"


@dataclass(frozen=True)
class Language:
    grammar: str
    strings: str
    comments: str
    functions: str
    classes: str
    closures: str
    handlers: str = "catch_clause"
    conditions: str = "if_statement"
    calls: str = ""  # the nodes that may be a `test_call` or a `group_call`
    test_name: str = _NEVER  # of a function
    test_attribute: str = _NEVER
    test_call: str = ""
    group_call: str = ""
    skip: str = _NEVER  # anywhere in a test, a group or a file; attributes are judged by their names instead
    focus: str = _NEVER
    assertion: str = _NEVER  # besides the usual `assert…` and `expect…`
    misparsed: str = _NEVER  # valid code that derails the grammar; its groups are hidden from the parser


PYTHON = Language(
    grammar="python",
    strings="string",
    comments="comment",
    functions="function_definition",
    classes="class_definition",
    closures="lambda",
    handlers="except_clause",
    test_name=r"test",
    skip=r"pytest\.(?:skip|xfail|importorskip)\(|self\.skipTest\(|raise (?:\w+\.)?SkipTest"
    r"|(?:\w+\.)?__test__ = False|(?:skip|xfail)\([\"']|del (?:Test[A-Z]\w*|(?:Test\w*\.)test\w+)\n"
    r"|(?:pytestmark|marks) ?=[^=]{0,200}?mark\.(?:skip|skipif|xfail)\b",
    assertion=r"(?:pytest\.)?(?:raises|warns|deprecated_call)\(|(?:self|pytest)\.fail\(",
)
_JS_MODIFIERS = (
    r"(?:\.(?:skip|only|todo|each|for|concurrent|sequential|serial|parallel|failing|fails|fail|fixme|skipIf|runIf))*"
)
JAVASCRIPT = Language(
    grammar="tsx",
    strings="string template_string regex jsx_text",
    comments="comment",
    functions="function_declaration",
    classes="",
    closures="arrow_function function_expression method_definition",
    calls="call_expression",
    test_call=r"(?:[xf]?it|x?test|x?specify|Deno\.test|QUnit\.test"
    rf"|(?:it|test)(?:If|Skip|On|Unless|OrSkip)\w*){_JS_MODIFIERS}\s*[(`<]",
    group_call=r"(?:[xf]?describe|x?context|suite|test\.describe"
    rf"|describe(?:If|Skip|On|Unless|OrSkip)\w*){_JS_MODIFIERS}\s*[(`<]",
    skip=r"(?:it|test|describe|context|suite|specify)(?:\.\w+){0,2}\.(?:skip|todo|fixme|failing|fails|fail|skipIf"
    r"|runIf)\b"
    r"|x(?:it|test|describe|context|specify)[.(]|(?:this|t|ctx|context|testInfo)\.(?:skip|todo)\(|pending\("
    r"|(?:it|test|describe)(?:If|Skip|On|Unless|OrSkip)\w*\(",
    focus=r"(?:it|test|describe|context|suite|specify)(?:\.\w+){0,2}\.only\b|f(?:it|describe)(?:\.each|\(['\"`])"
    r"|(?:it|test|describe|suite)\(['\"`]~*['\"`],\s*\{\s*only: true",
    assertion=r"t\.(?:is|not|true|false|truthy|falsy|ok|equal|same|deepEqual|throws\w*|like|regex)\("
    r"|(?:ok|equal|(?:deep|not)?[sS]trictEqual|deepEqual|fail)\(",
    misparsed=r"(<\s*(?:typeof )?import\([^()\n]{1,200}\)[\w.]*\s*>)(?=\()",
)
GO = Language(
    grammar="go",
    strings="interpreted_string_literal raw_string_literal rune_literal",
    comments="comment",
    functions="function_declaration method_declaration",
    classes="",
    closures="func_literal",
    handlers="",
    calls="call_expression",
    test_name=r"(?:Test(?!Main$)|Fuzz|Example)(?![a-z])",
    test_call=r"(?:ginkgo\.)?[XPF]?(?:It|Specify|Entry)\(",
    group_call=r"(?:ginkgo\.)?[XPF]?(?:Describe|Context|When|DescribeTable)\(",
    skip=r"(?:t|tt|tb|b|f|c|\w+\.T\(\))\.Skip(?:f|Now)?\(|Skip\(|[XP](?:It|Specify|Entry|Describe|Context|When)\(",
    focus=r"F(?:It|Specify|Entry|Describe|Context|When)\(",
    assertion=r"(?:t|tt|tb|b)\.(?:Error|Fatal|Fail)(?:f|Now)?\(|require\.\w+\(|(?:Eventually|Consistently)\("
    r"|(?:s|suite)\.(?:Require\(\)\.\w+|(?:Not?)?(?:Equal\w*|True|False|Nil|Error\w*|Contains|Len|Empty|Zero"
    r"|Greater\w*|Less\w*|Regexp|ElementsMatch|Subset|Same|Panics|IsType|JSONEq|InDelta|Eventually|Fail)f?)\(",
)
_JVM_TEST = r"@(?:[\w.]*\.)?(?:\w*Test|TestFactory|TestTemplate|Theory|Property)\b(?<!BeforeTest)(?<!AfterTest)"
_JVM_SKIP = (
    r"(?:Assum\w+\.)?assum(?:e[A-Z]\w*|ingThat)\(|Assumptions\.abort\(|throw (?:new )?(?:Skip|TestAborted)Exception"
)
JAVA = Language(
    grammar="java",
    strings="string_literal character_literal",
    comments="line_comment block_comment",
    functions="method_declaration",
    classes="class_declaration",
    closures="lambda_expression",
    test_name=r"test",
    test_attribute=_JVM_TEST,
    skip=_JVM_SKIP,
    assertion=r"(?:Assert\w*\.)?fail\(",
)
KOTLIN = replace(
    JAVA,
    grammar="kotlin",
    comments="line_comment multiline_comment",
    functions="function_declaration",
    classes="class_declaration object_declaration",
    closures="lambda_literal anonymous_function",
    handlers="catch_block",
    conditions="if_expression",
    calls="call_expression",
    test_name=_NEVER,
    test_call=r'x?(?:test|it|should|then|Then|scenario)\("|"[^"\n]*"(?:\.config\([^\n]*\))?\s*\{',
    group_call=r'x?(?:describe|context|given|Given|When|feature)\("',
    skip=_JVM_SKIP + r'|x(?:test|it|should|then|describe|context|given)\("',
    assertion=r"fail\(|should[A-Z]\w*",
)
CSHARP = Language(
    grammar="csharp",
    strings="string_literal verbatim_string_literal raw_string_literal interpolated_string_expression "
    "character_literal",
    comments="comment",
    functions="method_declaration",
    classes="class_declaration",
    closures="lambda_expression anonymous_method_expression local_function_statement",
    conditions="if_statement preproc_if",
    test_attribute=r"[\[,]\s*(?:\w+\.)*(?:\w*Fact|\w*Theory|\w*Test|TestCase|TestCaseSource"
    r"|\w*TestMethod)(?:Attribute)?\s*[\](,]",
    skip=r"Assert\.(?:Skip\w*|Ignore|Inconclusive|Pass)\(|Skip\.(?:If\w*|Unless|Test)\(|Assume\.That\("
    r"|throw new Skip\w*",
    assertion=r"(?:String|Collection|Classic|File)Assert\.\w+",
    # `#if` in the middle of a declaration, of which the first branch is kept.
    misparsed=r"(?m)^(#if.*)\n *(?:=>|[{:.,])[^#]{0,2000}^(#else[^#]{0,2000}#endif|#endif)",
)
RUST = Language(
    grammar="rust",
    strings="string_literal raw_string_literal char_literal",
    comments="line_comment block_comment",
    functions="function_item",
    classes="mod_item",
    closures="closure_expression",
    handlers="",
    conditions="if_expression",
    test_attribute=r"#\[(?:\w+::)*(?:\w*test|test_case|quickcheck)\b",
    skip=r"#!\[cfg\((?!test\))",
    assertion=r"(?:debug_|prop_)assert\w*!|panic!",
)
RUBY = Language(
    grammar="ruby",
    strings="string heredoc_body regex",
    comments="comment",
    functions="method",
    classes="class module",
    closures="lambda",
    handlers="rescue",
    conditions="if unless if_modifier unless_modifier",
    calls="call",
    test_name=r"test_",
    test_call=r"(?:[xf]?(?:it|specify|example|scenario)|its|test|should)(?:\(| +[\x22':{]| +do\b)",
    group_call=r"(?:RSpec\.)?(?:[xf]?(?:describe|context|feature)|shared_examples\w*|shared_context)[( ]",
    # `pending` is also a common name for a record, and Rails has its own `skip_…` calls.
    skip=r"(?<![:(\[@])(?<![,=] )(?:pending|omit(?:_if|_unless)?"
    r"|skip(?:_(?!before|after|around|callback|confirmation)\w+)?)\b(?! *=|[.:)])"
    r"|x(?:it|specify|example|scenario|describe|context|feature)\b"
    r"|(?:undef|undef_method|remove_method)[ (]:?test_",
    focus=r"f(?:it|specify|example|scenario|describe|context|feature) +['\"A-Z]|:focus\b|focus: true",
    assertion=r"refute\w*|is_expected\b|flunk\b|expect *\{",
)
PHP = Language(
    grammar="php",
    strings="string encapsed_string heredoc nowdoc",
    comments="comment",
    functions="method_declaration function_definition",
    classes="class_declaration trait_declaration",
    closures="anonymous_function arrow_function",
    calls="function_call_expression member_call_expression",
    test_name=r"test",
    test_attribute=r"[\[,\\]\s*Test\s*[\],]|@test\b",
    test_call=r"(?:it|test)\(",
    group_call=r"describe\(",
    skip=r"(?:\$this->|self::|static::)markTest(?:Skipped|Incomplete)\(|\}\)->(?:skip\w*|todo)\(",
    focus=r"\}\)->only\(",
    assertion=r"(?:\$this->|self::|static::)fail\(",
)

_BY_EXTENSION = {
    extension: language
    for extensions, language in (
        ("py", PYTHON),
        ("js jsx mjs cjs tsx", JAVASCRIPT),
        ("ts mts cts", replace(JAVASCRIPT, grammar="typescript", strings="string template_string regex")),
        ("go", GO),
        ("java", JAVA),
        ("kt", KOTLIN),
        ("cs", CSHARP),
        ("rs", RUST),
        ("rb", RUBY),
        ("php", PHP),
    )
    for extension in extensions.split()
}
_READ_BY_LINE = regex(
    r"c|cc|cpp|cxx|mm?|swift|scala|groovy|dart|exs?|erl|clj|fs|vb|lua|pl|t|r|jl|zig|hs|sh|bats|ps1|feature"
)
_MORE_TEST_PATHS = regex(
    r"(?:^|/)(?:\w+Test|[\w.]+\.\w*Tests?|testing|(?:unit|integration|e2e|functional)[_-]tests?)/"
    r"|(?:IT|TestCase)\.(?:java|kt)$"
    r"|[.-](?:e2e|e2e-spec|test)\.\w+$|/Test[A-Z]\w*\.java$"
    r"|(?:^|[/._-])test[_-]?(?:[uU]til|[hH]elper)s?(?:\.\w+$|/)"
)
_NOT_OURS = regex(r"(?:^|/)(?:node_modules|site-packages)/|^vendor/|(?:^|/)testdata/.*\.go$")
_DATA = regex(r"(?:^|/)(?:vendor|testdata|TestData|fixtures|__fixtures__)/")
_SNAPSHOT = regex(r"\.(?:snap|ambr|golden)$|\.(?:verified|approved)\.\w+$|(?:^|/|-)(?:__snapshots__|[sS]napshots)/")
# What the usual runners collect. Elsewhere a test is found by its marker, whatever its file is called.
_COLLECTED = regex(
    r"(?:^|/)(?:test[^/]*\.(?:py|rb)|[^/]*_(?:test|tests|spec)\.(?:py|go|rb)|[^/]*Test\.php)$"
    r"|[.-](?:test|spec|cy|e2e)\.(?:\w+\.)?[cm]?[jt]sx?$|__tests__/[^\n]*\.[jt]sx?$"
)


def _extension(path: str) -> str:
    return path.rpartition(".")[2].lower()


def language_of(path: str) -> Language | None:
    return _BY_EXTENSION.get(_extension(path))


def is_code(path: str) -> bool:
    return language_of(path) is not None or _READ_BY_LINE.fullmatch(_extension(path)) is not None


def is_snapshot(path: str) -> bool:
    return _SNAPSHOT.search(path) is not None and not is_named_like_a_test(path)


def is_collected(path: str) -> bool:
    return _COLLECTED.search(path) is not None and not (path.endswith(".go") and "/testdata/" in f"/{path}")


def is_named_like_a_test(path: str) -> bool:
    name = path.rpartition("/")[2]
    is_named = is_collected(path) or is_test_file(name) or re.search(r"(?:IT|TestCase|^Test[A-Z]\w*)\.java$", name)
    return bool(is_named) and is_code(path) and not re.search(r"\.(?:verified|approved|received)\.", name)


def is_test_path(path: str) -> bool:
    return is_test_file(path) or _MORE_TEST_PATHS.search(path) is not None


def is_test_code(path: str) -> bool:
    """Whether the file is named or placed like a test's source, and not like its data."""
    if language_of(path) is GO:
        return path.endswith("_test.go") and not _NOT_OURS.search(path)
    is_data = (_DATA.search(path) and not is_named_like_a_test(path)) or is_snapshot(path)
    return is_code(path) and is_test_path(path) and not _NOT_OURS.search(path) and not is_data
