import random

import pytest

from bot.contract.redact import redact

BODY = "a1B2c3D4e5" * 4
JWT = "ey" + f"J{BODY}.{BODY}.{BODY}-_x"
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
TOKENS = [
    *(f"gh{kind}_{BODY}" for kind in "pousr"),
    "ghs" + f"_12345_{JWT}",
    "github" + f"_pat_{BODY}_{BODY}",
    "xox" + f"b-123-{BODY}",
    "sk" + f"_live_{BODY}",
    "sk" + f"-ant-api03-{BODY}",
    "npm" + f"_{BODY}",
    "AK" + "IA" + "A1" * 8,
    JWT,
]
CASES = [
    *((f"use {token}.", "use [redacted token].") for token in TOKENS),
    (f"a\n{BEGIN}\n{BODY}\n{END}\nb", "a\n[redacted key]\nb"),
    (f"-{BEGIN}\n-{BODY}\n-{END}\n+b", "-[redacted key]\n+b"),
    (f'"{BEGIN}\\n{BODY}\\n{END}"', '"[redacted key]"'),
    (f"+{BEGIN}\n+{BODY}\n+{BODY}\n(cut)", "+[redacted key]\n(cut)"),
    ("https://maya:" + "p@ss@example.com/a", "https://[redacted credentials]@example.com/a"),
    ("postgres://a:" + "b@db.internal:5432/x", "postgres://[redacted credentials]@[redacted address]:5432/x"),
    (f"Authorization: Basic {BODY}==", "Authorization: Basic [redacted token]"),
    (f"DB_PASSWORD={BODY} make test", "DB_PASSWORD=[redacted secret] make test"),
    (f'{{"apiKey": "{BODY}"}}', '{"apiKey": "[redacted secret]"}'),
    (f"client_secret: {BODY}", "client_secret: [redacted secret]"),
    (f"login --token {BODY}", "login --token [redacted secret]"),
    (f"https://a.example/log?sig={BODY}&b=1", "https://a.example/log?sig=[redacted secret]&b=1"),
    ("Maya <maya+ci@mail.example.co.uk>.", "Maya <[redacted e-mail]>."),
    ("+maya@163.com", "+[redacted e-mail]"),
    ("10.0.0.1:80, 172.16.5.4, 192.168.1.1.", "[redacted address]:80, [redacted address], [redacted address]."),
    ("[fd12:3456::1]:80", "[[redacted address]]:80"),
]


@pytest.mark.parametrize(("text", "expected"), CASES, ids=range(len(CASES)))
def test_redacts(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "9f3c2ab41d07" * 3 + "9f3c",
        "src/auth/token.ts:12 tests/test_secret_key.py img/logo@2x.png com.acme.internal.Cart",
        "pkg@1.2.3 @scope/pkg@10.0.0-beta.rc pkg@1.x actions/checkout@v4.1.x pkg==10.0.0.1",
        "https://unpkg.com/pkg@1.2.3/a.js git@github.com:acme/shop.git ssh://git@github.com/a/b",
        "+@pytest.mark.skip\n-@app.route\n@@ -1,2 +1,2 @@ @maya",
        "8.8.8.8 172.32.0.1 127.0.0.1 110.0.0.1 10.0.19045.1 1.10.0.0.1",
        "token = read_token()\ntokens: 1200000\npassword: required\nif token==expected:",
        "TOKEN=$GITHUB_TOKEN token: ${{ secrets.TOKEN }} token=read_token(1)",
        f"The file starts with {BEGIN} and goes on.",
    ],
    ids=range(9),
)
def test_leaves_alone(text):
    assert redact(text) == text


def test_a_token_goes_whatever_surrounds_it():
    rng = random.Random(7)
    for _ in range(500):
        before, after = ("".join(rng.choices([*" \n\"'=:/(<,@+", "\\n", "%3D"], k=3)) for _ in range(2))
        assert BODY[:10] not in redact(before + rng.choice(TOKENS) + after)
