"""From a merge to a deploy job: the receipt, the exported record, and the audit of each."""

import json
import random
from base64 import b64decode
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from bot.audit.signing import AuditError, from_pem, key_id, sign, to_pem
from bot.audit.verification import verify_file
from bot.cli.audit import audit
from bot.cli.export import export
from bot.service.receipts import receipt_for
from bot.store.sql import tables
from tests.commands import call, call_beside
from tests.world import FIX, SCOPED, VALIDATED, http_client, receipt

pytestmark = pytest.mark.long

STRAY = {**FIX, "src/search/index.py": "index = 2\n"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


async def exported(world, *arguments):
    done = await call_beside(world, export, *arguments)
    assert done.exit_code == 0, done.output
    return done.stdout_bytes


async def served_key(world):
    async with http_client() as client:
        return (await client.get(f"{world.url}/receipts/key.pem")).content


def audited(data, key, *options):
    Path("key.pem").write_bytes(key)
    return call(audit, "-", "--key", "key.pem", *options, stdin=data)


def statement_in(envelope):
    return json.loads(b64decode(json.loads(envelope)["payload"]))


async def run_sql(world, statement):
    await world.bot.runtime.database.run(lambda connection: connection.execute(statement))


async def test_a_receipt_says_what_was_merged_and_on_what_grounds(world):
    await world.set_policy("trust_claims: true")
    pr = await world.agent_finishes(VALIDATED, STRAY, summary=receipt)
    await pr.ci_passes()
    await pr.comment("/checkpoint allow src/search/index.py -- It shares the rounding")
    merge = await pr.merge()
    envelope, key = await exported(world, f"acme/shop@{merge}", "--receipt"), await served_key(world)

    statement = statement_in(envelope)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"] == [
        {"name": "candidate", "digest": {"gitCommit": pr.head}},
        {"name": "merge", "digest": {"gitCommit": merge}},
    ]
    said = statement["predicate"]
    assert (said["task"], said["target"], said["outcome"]) == ("acme/shop#1", "main", "accepted")
    assert len(said["contract"]) == 12 and said["override"] is said["bypass"] is None
    assert [(each["name"], each["proof"]) for each in said["checks"]] == [("test", "verified")]
    assert [(each["proof"], each["binding"]) for each in said["evidence"]] == [("claimed", "bound")]
    assert [(each["verb"], each["by"]) for each in said["decisions"]] == [("allow", "maya")]
    assert [each["subject"].partition(":")[0] for each in said["ledgers"]] == ["issue", "pull"]
    assert said["ledgers"][1]["head"] == (await world.record_of(pr)).head

    theirs = SSlibKey.from_crypto(from_pem(key), keyid=key_id(from_pem(key)))
    assert Envelope.from_dict(json.loads(envelope)).verify([theirs], threshold=1)

    async with world.downtime():
        assert await exported(world, "--public-key") == key
    await world.bot.runtime.database.run(receipt_for, world.subject_of(pr), world.github.clock.now())
    assert await exported(world, "https://github.com/acme/shop/issues/1", "--receipt") == envelope

    for data in (envelope, await exported(world, "acme/shop#1")):
        assert audited(data, key, "--commit", merge, "--repository", "Acme/Shop", "--target", "main").exit_code == 0
        assert audited(data, key, "--commit", pr.head).stdout.endswith("The audit passed.\n")
        for demand in (["--commit", "a" * 40], ["--repository", "acme/lab"], ["--target", "scratch"]):
            refused = audited(data, key, *demand, "--json")
            assert refused.exit_code == 1 and "No receipt here" in json.loads(refused.stdout)["problems"][0]
    # An unset variable in a deploy script must not switch the demand off.
    assert (
        audited(envelope, key, "--commit", "").exit_code == audited(envelope, key, "--commit", "abc1234").exit_code == 2
    )
    assert audited(envelope, key, "--target", "").exit_code == 1


@pytest.mark.parametrize(("how", "other"), [("override", "bypass"), ("bypass", "override")])
async def test_a_merge_that_waived_the_rules_passes_only_when_asked(world, how, other):
    pr = await world.agent_finishes(SCOPED, STRAY)
    await pr.ci_passes()
    if how == "override":
        await pr.comment(f"/checkpoint override {pr.head} Urgent", by="adam")
    await pr.merge(by="adam", bypass=how == "bypass")
    envelope, key = await exported(world, "acme/shop#2", "--receipt"), await served_key(world)
    said = statement_in(envelope)["predicate"]
    assert said[how]["by"] == "adam" and "outside scope" in json.dumps(said[how]) and said[other] is None

    # As after a crash between the merge and the signing.
    await run_sql(world, tables.receipts.delete())
    for data in (envelope, await exported(world, "acme/shop#2")):
        refused = audited(data, key, f"--allow-{other}")
        assert refused.exit_code == 1 and f"--allow-{how}" in refused.stdout
        assert audited(data, key, f"--allow-{how}").exit_code == 0


async def test_any_change_to_a_file_fails_the_audit_and_is_named(world):
    first = await world.agent_finishes(SCOPED)
    await first.close()
    pr = await world.repo.agent_opens(world.issue)
    await pr.agent_pushes(FIX)
    await pr.agent_finishes()
    await pr.ci_passes()
    await pr.merge()
    record, envelope = await exported(world, "acme/shop#3"), await exported(world, "acme/shop#3", "--receipt")
    pem = await served_key(world)
    keys, dice = [from_pem(pem)], random.Random(0)
    assert verify_file(record, keys).entries == record.count(b"\n") - 2
    assert len({json.loads(line).get("subject") for line in record.splitlines()} - {None}) == 3

    for data in (record, envelope):
        ends = [index for index, byte in enumerate(data) if byte == ord("\n")]
        # The envelope's own syntax, its padding and the key's id are what no signature covers.
        padding = data.index(b'","signatures"')
        for at in {*range(60), *range(padding - 4, ends[0]), *ends, *dice.sample(range(len(data)), 80)}:
            for byte in {data[at] ^ 1, dice.choice(b" \n\r=A\xff")} - {data[at]}:
                with pytest.raises(AuditError, match=rf"[Ll]ine {data.count(10, 0, at) + 1}\b"):
                    verify_file(data[:at] + bytes([byte]) + data[at + 1 :], keys)

    lines = record.splitlines(keepends=True)
    changed = audited(record.replace(b"Totals are off", b"Totals are odd", 1), pem)
    assert changed.exit_code == 1 and "acme/shop#1 entry" in changed.stderr and changed.stderr.count("\n") == 1
    for edited in (lines[:-1], lines[:2] + lines[3:], [*lines, lines[1]], lines[1:], [envelope, lines[1]], []):
        assert audited(b"".join(edited), pem).exit_code == 1

    stranger = Ed25519PrivateKey.generate()
    forged = sign("application/vnd.in-toto+json", json.dumps(statement_in(envelope)).encode(), stranger) + "\n"
    assert "not signed by the key given" in audited(forged, pem).stderr
    assert audited(record, to_pem(stranger.public_key()).encode()).exit_code == 1
    assert call(audit, "-", stdin=record).exit_code == audited(record, b"not a key").exit_code == 2

    await world.damage_last_entry(pr)
    last = (await world.record_of(pr)).sequence
    assert (
        f"acme/shop#3 entry {last} breaks the hash chain" in audited(await exported(world, "acme/shop#1"), pem).stderr
    )
    ledger = tables.ledger
    await run_sql(world, ledger.delete().where(ledger.c.subject == world.subject_of(pr).key, ledger.c.sequence == last))
    assert "no longer holds" in audited(await exported(world, "acme/shop#1"), pem).stderr
    assert await exported(world, "acme/shop#3", "--receipt") == envelope


async def test_a_record_whose_last_entry_was_deleted_fails_though_no_receipt_covers_it(world):
    pr = await world.green()
    last, ledger = (await world.record_of(pr)).sequence, tables.ledger
    await run_sql(world, ledger.delete().where(ledger.c.subject == world.subject_of(pr).key, ledger.c.sequence == last))
    result = audited(await exported(world, f"acme/shop#{pr.number}"), await served_key(world))
    assert result.exit_code == 1 and f"acme/shop#{pr.number} entry {last} is lost" in result.stderr


async def test_an_unmerged_task_has_a_record_and_no_receipt(world, tmp_path):
    pr = await world.green()
    await exported(world, "acme/shop#2", "-o", "record.jsonl")
    record, key = (tmp_path / "record.jsonl").read_bytes(), await served_key(world)
    assert "nothing was merged" in audited(record, key).stdout
    assert audited(record, key, "--commit", pr.head).exit_code == 1

    for arguments, exit_code, words in [
        (["acme/shop#2", "--receipt"], 1, "has no receipt"),
        ([f"acme/shop@{pr.head}"], 1, "No receipt names"),
        (["acme/shop#9"], 1, "Nothing is recorded"),
        (["acme/lab#1"], 1, "no repository"),
        (["shop"], 2, "OWNER/REPO#N"),
        (["acme/shop#2", "-o", "record.jsonl"], 2, "exists"),
    ]:
        done = await call_beside(world, export, *arguments)
        assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (exit_code, "", 1) and words in done.stderr
    lost = await call_beside(world, export, "--public-key", data_dir="elsewhere", database_url=None)
    assert lost.exit_code == 1 and not (tmp_path / "elsewhere").exists()
