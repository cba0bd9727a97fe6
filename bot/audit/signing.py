"""Ed25519 signatures in DSSE envelopes."""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Sequence

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_public_key


class AuditError(Exception):
    """One line that says why a file cannot be trusted."""


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()


def to_pem(key: Ed25519PublicKey) -> str:
    return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def from_pem(pem: bytes) -> Ed25519PublicKey | None:
    try:
        key = load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        return None
    return key if isinstance(key, Ed25519PublicKey) else None


def sign(payload_type: str, payload: bytes, key: Ed25519PrivateKey) -> str:
    """The envelope, as one line."""
    return _envelope(payload_type, payload, key.public_key(), key.sign(_signed_bytes(payload_type, payload)))


def verify(envelope: bytes, keys: Sequence[Ed25519PublicKey]) -> tuple[str, bytes]:
    """The payload's type and the payload, if one of the keys signed them."""
    try:
        raw = json.loads(envelope)
        payload_type, payload = raw["payloadType"], b64decode(raw["payload"], validate=True)
        named, signature = raw["signatures"][0]["keyid"], b64decode(raw["signatures"][0]["sig"], validate=True)
        message = _signed_bytes(payload_type, payload)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise AuditError("It is not a signed envelope as `checkpoint export` writes one.") from None
    signer = next((key for key in keys if _has_signed(key, signature, message)), None)
    if signer is None and named in [key_id(key) for key in keys]:
        raise AuditError("The signature does not match: it was changed after signing.")
    if signer is None:
        raise AuditError("It is not signed by the key given. Use the key of the server that it came from.")
    # A signature covers neither the key's id nor the spelling of the JSON and base64 around it.
    if envelope != _envelope(payload_type, payload, signer, signature).encode():
        raise AuditError("The envelope was changed or reformatted. Use the file exactly as it was exported.")
    return payload_type, payload


def _has_signed(key: Ed25519PublicKey, signature: bytes, message: bytes) -> bool:
    try:
        key.verify(signature, message)
    except InvalidSignature:
        return False
    return True


def _signed_bytes(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def _envelope(payload_type: str, payload: bytes, key: Ed25519PublicKey, signature: bytes) -> str:
    signatures = [{"keyid": key_id(key), "sig": b64encode(signature).decode()}]
    return compact({"payloadType": payload_type, "payload": b64encode(payload).decode(), "signatures": signatures})
