"""A PostgreSQL and a Redis of the tests' own, on loopback, from the installed programs."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.helpers import eventually

NOBODY = 65534


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(arguments, ready, **options):
    """Run a server from when it logs the `ready` words until the block ends."""
    with TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = subprocess.Popen(arguments, stdout=log, stderr=log, **options)
        try:
            eventually(lambda: process.poll() is not None or ready in Path(log.name).read_text())
            assert process.poll() is None, Path(log.name).read_text()
            yield
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(30)


def redis(port):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    arguments = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    return running(arguments, "Ready to accept")


@contextmanager
def postgresql():
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debians[-1] if debians else shutil.which("initdb")):
        pytest.skip("PostgreSQL's server is not installed")
    port = free_port()
    with TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:  # it refuses to run as root
            os.chown(folder, NOBODY, NOBODY)
            options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        setup = [
            initdb,
            "-D",
            "data",
            "-U",
            "pairena",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        subprocess.run(setup, check=True, capture_output=True, **options)
        server = [
            Path(initdb).with_name("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-F",  # no fsync: the data is thrown away
            "-k",
            folder,
        ]
        with running(server, "ready to accept", **options):
            yield f"postgresql://pairena@127.0.0.1:{port}/postgres"
