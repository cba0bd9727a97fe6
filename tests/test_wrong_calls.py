"""With `--json`, even a wrong call prints one object and nothing else."""

import json

import pytest

from bot.cli import main


@pytest.mark.parametrize("command", ["lint", "verify", "prove", "backtest", "init", "doctor", "audit"])
def test_an_unknown_option_is_reported_as_json(command, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["checkpoint", command, "--json", "--bogus"])
    with pytest.raises(SystemExit) as ending:
        main()
    printed = capsys.readouterr()
    assert (ending.value.code, printed.err) == (2, "")
    assert "--bogus" in json.dumps(json.loads(printed.out))


@pytest.mark.parametrize(("body", "code"), [("Allowed: src/**", 0), ("Allowed paths: the checkout stuff", 1)])
def test_a_right_call_keeps_its_exit_code(body, code, tmp_path, monkeypatch, capsys):
    (tmp_path / "issue.md").write_text(body)
    monkeypatch.setattr("sys.argv", ["checkpoint", "lint", str(tmp_path / "issue.md"), "--json"])
    with pytest.raises(SystemExit) as ending:
        main()
    assert (ending.value.code or 0) == code
    assert json.loads(capsys.readouterr().out)["found"]
