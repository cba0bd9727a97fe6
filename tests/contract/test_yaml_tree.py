import pytest

from bot.contract.yaml.tree import Items, Pairs, YamlError, load_yaml


def plain(node):
    if isinstance(node, Pairs):
        return {key.text: plain(value) for key, value in node.pairs}
    return [plain(item) for item in node.items] if isinstance(node, Items) else node.text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[0123456, 1234e56, no, 1:30, 2027-01-01]", ["0123456", "1234e56", "no", "1:30", "2027-01-01"]),
        ("[*.md, **/x, *_test, @maya, !x, %y]", ["*.md", "**/x", "*_test", "@maya", "!x", "%y"]),
        ("[a/*.{b,c}, {a,b}/**, a/[id]/b, a/[[...b]]/c]", ["a/*.{b,c}", "{a,b}/**", "a/[id]/b", "a/[[...b]]/c"]),
        ("- [id]/page.tsx\n- {a: b}", ["[id]/page.tsx", {"a": "b"}]),
        ("[“a, b”, ‘c: d’, `e #f`, it’s “so”]", ["a, b", "c: d", "e #f", "it’s “so”"]),
        ("a: &x [b]\nc: *x", {"a": ["b"], "c": ["b"]}),
        ("a:\n\t- b:\tc\n\t\td: e", {"a": [{"b": "c", "d": "e"}]}),
        ("a: !!python/name:os.system", {"a": "!!python/name:os.system"}),
    ],
)
def test_scalars_are_the_text_that_was_typed(text, value):
    assert plain(load_yaml(text)) == value


def test_an_empty_document():
    assert load_yaml("# nothing\n---\n") is None


@pytest.mark.parametrize(("text", "line"), [("a: 1\na: 2", 11), ("a: 1\nb: 'c\nd: 2", 11), ("a: 1\n---\nb: 2", 12)])
def test_an_error_has_the_line_of_the_whole_text(text, line):
    with pytest.raises(YamlError) as caught:
        load_yaml(text, first_line=10)
    assert caught.value.line == line
