"""A SeaweedFS of the tests' own on 127.0.0.1, and relays in front of it that go dead or answer in its place."""

import contextlib
import http.client
import http.server
import json
import os
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import boto3
import botocore.config
import botocore.exceptions

KEY, SECRET, BUCKET = "test-key", "test-secret-9f3a", "bucket"


def environment(port):
    """With no AWS setting of the caller's, and no look at the instance's metadata."""
    own = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("AWS_") and not name.lower().endswith("_proxy")
    }
    return own | {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def seaweedfs():
    """Gives its port, and a client. The bucket exists, and can be written."""
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    user = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    os.environ.update(environment(ports["s3.port"]))
    client = boto3.client("s3", config=botocore.config.Config(retries={"total_max_attempts": 1}, proxies={}))
    with tempfile.TemporaryDirectory(prefix="keyfold-s3-") as folder, open(Path(folder, "log"), "wb") as log:
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        command = (
            "weed server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=256"
        )
        command += " -volume.max=32 -volume.preStopSeconds=0 -s3 -s3.port.iceberg=0 -s3.config=s3.json"
        options = [f"-{name}={port}" for name, port in ports.items()]
        with subprocess.Popen(command.split() + options, cwd=folder, stdout=log, stderr=log) as server:
            try:
                while not is_ready(client):
                    if server.poll() is not None or log.tell() > 10**7:
                        raise AssertionError(Path(log.name).read_text()[-3000:])
                    time.sleep(0.5)
                yield ports["s3.port"], client
            finally:
                server.kill()


def is_ready(client):
    try:
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket=BUCKET)
        client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready")
    except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
        return False
    return True


@contextlib.contextmanager
def dying_relay(port, most_bytes):
    """Gives a port that leads to `port` until so many bytes have passed, and from then on drops every connection."""
    left = [most_bytes]

    def copy(source, target):
        with contextlib.suppress(OSError):
            while left[0] > 0 and (data := source.recv(65536)):
                left[0] -= len(data)
                target.sendall(data)
        for end in (source, target):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server:
                back = threading.Thread(target=copy, args=(server, self.request))
                back.start()
                copy(self.request, server)
                back.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()


@contextlib.contextmanager
def meddling_relay(port, answer, tls=None):
    """Gives a port that leads to `port`. answer(request) may return a status and a body in place of the server's."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True  # Or each answer with a body waits for a delayed acknowledgement.

        def handle(self):
            with contextlib.suppress(ConnectionError):  # The job may have been killed.
                super().handle()

        def body_as_sent(self):
            if self.headers.get("Transfer-Encoding") != "chunked":
                return self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body, size = b"", None
            while size != 0:
                line = self.rfile.readline()
                size = int(line, 16)
                body += line + self.rfile.read(size + 2)
            return body

        def relay(self):
            sent = self.body_as_sent()
            if own := answer(self):
                status, body = own
                headers = [("Content-Length", len(body))]
            else:
                with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as server:
                    server.request(self.command, self.path, sent, dict(self.headers))
                    reply = server.getresponse()
                    status, body = reply.status, reply.read()
                headers = [pair for pair in reply.getheaders() if pair[0] != "Transfer-Encoding"]
                headers += [] if reply.getheader("Content-Length") else [("Content-Length", len(body))]
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as relay:
        if tls:
            relay.socket = tls.wrap_socket(relay.socket, server_side=True)
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()
