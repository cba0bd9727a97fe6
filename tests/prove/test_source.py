"""Which functions a change touches or adds, and that the code still compiles when they are broken."""

from difflib import SequenceMatcher

import pytest

from bot.prove.change import ChangeToProve
from bot.prove.source import inserted


def change_of(path, new, old=""):
    return ChangeToProve("b", "c", (), (path,), {path: (new, old)})


def emptied(path, text):
    return inserted(text, (function.emptying for _, function in change_of(path, text).new_functions()))


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.py", "class A:\n  def m(s):\n    def inner():\n      return 1\n    return inner\n", ["A.m"]),
        ("a.py", "def a():\n  'Doc.'\ndef b(): ...\ndef c():\n  raise NotImplementedError\n", []),
        ("a.ts", "export const f = (a) => a + 1; class A { m() { go() } }; [].map(() => 2)", ["A.m", "f"]),
        ("a.js", "module.exports = { f: function () { go() }, g() { stop() } }", ["f", "g"]),
        ("a.go", "package a\nfunc (s *S[T]) M() { f(func() { g() }) }\n", ["S.M"]),
    ],
)
def test_the_new_functions_are_the_outermost_that_have_a_name_and_do_something(path, text, names):
    assert sorted(function.name for _, function in change_of(path, text).new_functions()) == names


def test_a_renamed_function_is_not_new():
    assert change_of("a.py", "def b():\n  return 1\n", "def a():\n  return 1\n").new_functions() == []


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("def f(): return 1", None),
        ("# é😀\r\ndef f():\r\n\t'Doc.'\r\n\tif f:\r\n\t\treturn 1\r\n", None),
        ("\ufeffdef f():\n  return 1\n", None),
        ("def g():\n  yield 1\nf = lambda: list(g())\n", []),
    ],
)
def test_emptied_python_returns_nothing(text, result):
    names = {}
    exec(emptied("a.py", text).encode(), names)
    assert names["f"]() == result


@pytest.mark.parametrize(
    ("results", "returned"),
    [("", ""), ("(n int, err error)", ""), ("T", "*new(T)"), ("(*url.URL, int, error)", "nil, *new(int), nil")],
)
def test_emptied_go_returns_zero_values(results, returned):
    assert f"{{return {returned}; g() }}" in emptied("a.go", f"package a\nfunc F() {results} {{ g() }}\n")


F, G = "def f():\n  return 1\n", "def g():\n  return 2\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "broken_lines"),
    [
        ("a.py", F + G, F + G.replace("2", "3"), [4]),
        ("a.py", F + G, F.replace("1", "1  # one") + G.replace("2", "3"), [4]),
        ("a.py", F + G, f"import os\n{F}{G}", [3, 5]),
        ("a.py", f"A = 1\n{F}", f"A = 2\n{F}", [1]),
        ("a.py", F, f"@guarded\n{F}", [5]),
        ("a.py", "__all__ = []\n", "from b import f\n__all__ = ['f']\n", []),
        ("a.js", "module.exports = { a }\n", "const b = require('b')\nmodule.exports = { a, b }\n", []),
        ("a.js", "const A = 1\n", "const A = 2\n", [3]),
        ("a.ts", "export const f = (a) => 1\n", "export const f = (a, b) => 1\nexport const B = 2\n", [1]),
        ("a.sh", "#!/bin/sh\n", "#!/bin/sh\nexit 0\n", [2]),
        ("uv.lock", "a\n", "b\n", []),
    ],
)
def test_only_what_changed_is_broken(path, old, new, broken_lines):
    broken = next(change_of(path, new, old).breakages(), {path: new})[path]
    edits = SequenceMatcher(None, new.split("\n"), broken.split("\n")).get_opcodes()
    lines = [start + 1 for kind, start, *_ in edits if kind != "equal"]
    assert lines == broken_lines


@pytest.mark.parametrize(
    ("path", "old", "new", "is_only_types"),
    [
        ("a.ts", "function f(a) { return a.b }", "function f<T>(a?: T): a is B { return (a as B)!.b }", True),
        ("a.ts", "export type A = 1; f()", "export interface A {}\nexport type { B } from './b'\nf<A>()", True),
        ("a.ts", "import { f } from 'b'; f()", "import { f, B } from 'b'; import type C from 'c'; f<B, C>()", True),
        ("a.tsx", "export function f(a) {}", "export function f(a: 1): 1\nexport function f(a) {}", True),
        ("a.ts", "class A { b = 1 }", "class A implements B { readonly b: 1 = 1 }", True),
        ("a.d.ts", "export const a: 1", "export const a: 2", True),
        ("a.ts", "let a: 1 = 1", "let a: 2 = 2", False),
        ("a.ts", "f((a + b) * c)", "f<A>(a + b * c)", False),
        ("a.ts", "f(a)", "f<A>(!a)", False),
        ("a.ts", "f(`a ${b}`, 'c')", "f<A>(`d ${b}`, 'c')", False),
        ("a.ts", "import { f } from 'b'; f()", "import { f } from 'c'; f<A>()", False),
        ("a.ts", "f()", "import 'b'; f<A>()", False),
        ("a.ts", "enum A { B }", "enum A { B, C }", False),
        ("a.ts", "f()", "f() // fixed", False),
        ("a.py", "a = 1", "a: int = 1", False),
    ],
)
def test_whether_only_typescripts_types_changed(path, old, new, is_only_types):
    assert change_of(path, new, old).is_only_types == is_only_types
