"""Makes a throw-away certificate, so that our listeners can answer a health check over TLS. Hosts cannot make one."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone

from ...module_utils._core.wire import SIMULATED_NODE


def with_its_key() -> str:
    """Return a new private key, followed by its self-signed certificate, as PEM."""
    # ansible-core needs this library too. It is slow to import, and `plan` has no use for it.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(timezone.utc)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, SIMULATED_NODE)])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return (private + builder.sign(key, hashes.SHA256()).public_bytes(pem)).decode()
