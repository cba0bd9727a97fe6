"""The reading of the policy that the local hook keeps."""

import os
import pickle

import pytest

from bot.agent import policy_file
from bot.agent.policy_file import read_policy_in
from bot.contract.policy import read_policy
from bot.contract.surfaces import POLICY_PATH

POLICY = """\
checks: [test]
surfaces: {migration: {owners: ["@maya"]}}
hygiene: {notes: [old/]}
environments: {production: {}}
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github").mkdir()
    (tmp_path / POLICY_PATH).write_text(POLICY)
    read_policy_in(tmp_path)
    return tmp_path


def test_an_unchanged_file_is_not_read_again(root, monkeypatch):
    monkeypatch.delattr(policy_file, "read_policy")
    assert read_policy_in(root) == read_policy(POLICY)


@pytest.mark.parametrize("text", ["protected: [infra/]", "protectd: [infra/]"])
def test_an_edit_applies_at_once(root, text):
    (root / POLICY_PATH).write_text(text)
    assert read_policy_in(root) == read_policy_in(root) == read_policy(text)


def test_a_damaged_copy_is_ignored(root):
    (root / ".git/checkpoint-policy").write_bytes(b"\x80\x04half")
    assert read_policy_in(root) == read_policy(POLICY)


def test_the_copy_cannot_call_a_function(root):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(root / "made"),)

    (root / ".git/checkpoint-policy").write_bytes(pickle.dumps(MakesAFolder()))
    assert read_policy_in(root) == read_policy(POLICY)
    assert not (root / "made").exists()
