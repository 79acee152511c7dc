"""A real nginx on the loopback interface, in front of a test's server."""

import socket
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.helpers.postgres import free_port
from tests.helpers.processes import Command, eventually
from tests.helpers.programs import required

USUAL = "location /rec/ { proxy_pass http://127.0.0.1:8000/; }"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@contextmanager
def nginx(location, upstream):
    """The service's address behind this block, in which port 8000 stands for `upstream`."""
    port = free_port()
    configuration = f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; proxy_read_timeout 1h;
            {" ".join(f"{name}_temp_path {name};" for name in TEMPORARY)}
            server {{
                listen 127.0.0.1:{port};
                {location.replace("http://127.0.0.1:8000", upstream)}
            }}
        }}
    """
    with tempfile.TemporaryDirectory(prefix="mallows-nginx-") as folder:
        Path(folder, "nginx.conf").write_text(configuration)
        options = "-p", folder, "-c", "nginx.conf", "-e", "stderr"
        with Command({}, *options, program=required("nginx")) as proxy:

            def is_listening():
                assert proxy.process.poll() is None, proxy.output
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            eventually(is_listening)
            yield f"http://127.0.0.1:{port}/rec"
