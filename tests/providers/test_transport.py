import asyncio
import shutil
import ssl
import subprocess

import pytest

from arena.providers import Fault, Message, ModelSettings, ProviderError, provider_for
from arena.providers.transport import gathering

pytestmark = pytest.mark.usefixtures("quick_retries")


def texts(address, calls=1, seconds=0):
    async def run():
        gathering.set(seconds)
        async with provider_for(ModelSettings("openai", "m", address)) as provider:
            hello = [Message("user", "Hello")]
            return [one.text for _ in range(calls) async for one in provider.stream(hello)]

    return asyncio.run(run())


def test_a_certificate_is_checked_against_those_that_the_system_trusts(
    models, tmp_path, monkeypatch
):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = models.get_request
    models.get_request = lambda: (
        context.wrap_socket((pair := accept())[0], server_side=True),
        pair[1],
    )
    address = models.url.replace("http:", "https:")

    with pytest.raises(ProviderError, match="certificate") as raised:
        texts(address)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))

    assert (raised.value.fault, models.seen) == (Fault.UNREACHABLE, [])
    assert "".join(texts(address, seconds=0.02)) == "Here is an answer."


def test_a_proxy_in_the_environment_is_used(models, monkeypatch):
    monkeypatch.setenv("http_proxy", models.root)
    monkeypatch.setenv("no_proxy", "elsewhere.test")

    assert "".join(texts("http://127.0.0.1:9/v1")) == "Here is an answer."
    assert models.seen[0].path == "http://127.0.0.1:9/v1/chat/completions"


def test_gathering_makes_fewer_pieces_and_loses_nothing(models):
    models.script("m", ["word ", 0.005] * 60)

    pieces = texts(models.url, seconds=0.3)

    assert ("".join(pieces), len(pieces) < 30) == ("word " * 60, True)


def test_a_connection_is_used_again(models, monkeypatch):
    monkeypatch.setattr("arena.providers.openai_compatible.LAST_BYTES_SECONDS", 10)
    accept, connections = models.get_request, []
    models.get_request = lambda: connections.append(accept()) or connections[-1]

    texts(models.url, calls=3)

    assert len(connections) == 1
