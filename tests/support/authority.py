"""A private CA without the key usage extension, as Proxmox made them until 2026. Python 3.13 refuses one by default."""

from lab.shell import run

NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2")


def issue(ca_path, name):
    """Write a CA's certificate to `ca_path`. Return the paths of a certificate for that name and of its key."""
    ca_key, certificate, key = (ca_path.with_name(file) for file in ("ca.key", "server.pem", "server.key"))
    request = ("openssl", "req", "-x509", "-config", "/dev/null", *NEW_KEY)
    run(
        *request, "-subj", "/CN=Lab", "-addext", "basicConstraints=critical,CA:true", "-out", ca_path, "-keyout", ca_key
    )
    signed = ("-CA", ca_path, "-CAkey", ca_key, "-addext", f"subjectAltName=DNS:{name},IP:127.0.0.1")
    run(*request, "-subj", f"/CN={name}", *signed, "-out", certificate, "-keyout", key)
    return certificate, key
