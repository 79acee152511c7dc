"""Clients that cost the shared cores little: wrk for throughput, a bare connection for latency."""

import gc
import http.client
import json
import re
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

CONNECTIONS = 16


class Connection:
    def __init__(self, server):
        self._headers = server.headers
        self._http = http.client.HTTPConnection("127.0.0.1", server.port, timeout=300)

    def timed(self, method, path, body=None):
        """The milliseconds that a request took, and its reply, which must be a success."""
        content = None if body is None else json.dumps(body).encode()
        start = time.perf_counter()
        self._http.request(method, path, content, self._headers)
        reply = self._http.getresponse()
        text = reply.read()
        elapsed = 1000 * (time.perf_counter() - start)
        if reply.status >= 300:
            raise RuntimeError(f"{method} {path[:80]} gave {reply.status}: {text[:300]}")
        return elapsed, json.loads(text)

    def close(self):
        self._http.close()


def wrk(url, headers, request, seconds=5):
    """Requests a second. `request` is the Lua arguments of `wrk.format` for the n-th request."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(f"n = 0\nrequest = function() n = n + 1; return wrk.format({request}) end\n")
        script.flush()
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", script.name, url]
        command += ["--timeout", "30s"]
        command += [f"-H{name}: {value}" for name, value in headers.items()]
        report = subprocess.check_output(command, text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1])


def at_steady_rate(server, paths, rate, until):
    """The latency and the fit of each request, sent on schedule until `until()` is true.

    Latency counts from when a request was due, so a stall shows in all the requests behind it.
    """
    own, opened = threading.local(), []

    def connect():
        own.connection = Connection(server)
        opened.append(own.connection)

    def send(path, due):
        _, reply = own.connection.timed("GET", path)
        return 1000 * (time.perf_counter() - due), reply["fit"]

    sent, start = [], time.perf_counter()
    with _without_collections(), ThreadPoolExecutor(CONNECTIONS, initializer=connect) as pool:
        for number, path in enumerate(paths):
            due = start + number / rate
            time.sleep(max(0, due - time.perf_counter()))
            sent.append(pool.submit(send, path, due))
            if until():
                break
    for connection in opened:
        connection.close()
    return [future.result() for future in sent]


@contextmanager
def _without_collections():
    """A full one stops this client for 50 ms, which would count against the server."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def connected(server):
    return closing(Connection(server))
