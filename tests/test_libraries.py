"""How a source build gets its libraries, from a mirror and through a proxy that run on loopback.

The pinned archives are not at hand. The mirror has archives of the same layout, made of the
system's headers, and the project under test is a copy of cmake/ that pins those.
"""

import contextlib
import functools
import hashlib
import http.client
import http.server
import os
import re
import select
import shutil
import socket
import ssl
import subprocess
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from conftest import ROOT
from installations import LIBRARIES, run

HEADERS = Path("/usr/include")
# Where each library's archive has what the system has.
LAYOUTS = {
    "cli11": {"include/CLI": "CLI"},
    "fmt": {"include/fmt": "fmt"},
    "nlohmann-json": {"include/nlohmann": "nlohmann"},
    "protozero": {"include/protozero": "protozero"},
    "stb": {".": "stb"},
    "zlib": {"zlib.h": "zlib.h", "zconf.h": "zconf.h"},
}
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(user C CXX)
include(cmake/libraries.cmake)
add_executable(user main.cpp)
target_link_libraries(user hardtack_libraries)
"""
MAIN = """
#include <fmt/core.h>
#include <stb/stb_image.h>
#include <zlib.h>
#include <CLI/Version.hpp>
#include <nlohmann/json_fwd.hpp>
#include <protozero/version.hpp>

int main() { std::puts(zlibVersion()); }
"""
ZLIB = '#include "zlib.h"\nconst char* zlibVersion(void) { return "from the mirror"; }\n'


def make_archive(name, version, extension, folder):
    top = folder / "unpacked" / name / f"{name}-upstream"
    top.mkdir(parents=True)
    for place, system in LAYOUTS[name].items():
        if (HEADERS / system).is_dir():
            shutil.copytree(HEADERS / system, top / place, dirs_exist_ok=True)
        else:
            shutil.copy(HEADERS / system, top / place)
    (top / "LICENSE").write_text(f"The licence of {name}")
    if name == "zlib":
        (top / "zutil.c").write_text(ZLIB)
    kind = "zip" if extension == "zip" else "gztar"
    return Path(shutil.make_archive(str(folder / f"{name}-{version}"), kind, top.parent))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A project that uses every library, with the archives that it pins in mirror/."""
    folder = tmp_path_factory.mktemp("a project")
    shutil.copytree(ROOT / "cmake", folder / "cmake")
    (folder / "CMakeLists.txt").write_text(PROJECT)
    (folder / "main.cpp").write_text(MAIN)
    pins = folder / "cmake" / "libraries.cmake"
    text = pins.read_text()
    row = r"^hardtack_library\((\S+) (\S+)\n.*\n +URL https://\S+\.(\w+)\n +SHA256 (\w{64})\)"
    for name, version, extension, pin in re.findall(row, text, re.MULTILINE):
        archive = make_archive(name, version, extension, folder / "mirror")
        text = text.replace(pin, hashlib.sha256(archive.read_bytes()).hexdigest())
    pins.write_text(text)
    return folder


class Mirror(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Proxy(http.server.BaseHTTPRequestHandler):
    """Passes every request to the mirror, whatever host it names."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append(self.command)
        with contextlib.closing(http.client.HTTPConnection(*self.server.mirror)) as mirror:
            mirror.request("GET", urlsplit(self.path).path)
            answer = mirror.getresponse()
            self.send_response(answer.status)
            self.end_headers()
            self.wfile.write(answer.read())

    def do_CONNECT(self):
        self.server.requests.append(self.command)
        self.send_response(200)
        self.end_headers()
        with socket.create_connection(self.server.mirror) as mirror, contextlib.suppress(OSError):
            other = {mirror: self.connection, self.connection: mirror}
            while True:
                end = select.select(list(other), [], [])[0][0]
                if not (data := end.recv(65536)):
                    return
                other[end].sendall(data)


@pytest.fixture
def serve(project, tmp_path):
    """Starts the mirror, with "http" or "https", and a proxy to it."""
    servers = []

    def start(scheme):
        files = functools.partial(Mirror, directory=project / "mirror")
        mirror, proxy = (http.server.HTTPServer(("127.0.0.1", 0), kind) for kind in [files, Proxy])
        proxy.mirror, proxy.requests = mirror.server_address, []
        if scheme == "https":
            request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
            request += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
            run("openssl", *request.split(), cwd=tmp_path)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
            mirror.socket = context.wrap_socket(mirror.socket, server_side=True)
        for server in [mirror, proxy]:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            servers.append(server)
        url = f"{scheme}://127.0.0.1:{mirror.server_port}"
        return url, f"http://127.0.0.1:{proxy.server_port}", proxy.requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def configure(project, tmp_path):
    """Runs CMake with the given environment, in which there is always a mirror."""

    def run_cmake(mirror, *arguments, succeeds=True, **variables):
        environment = {"PATH": os.environ["PATH"], "HARDTACK_MIRROR": str(mirror)} | variables
        command = ["cmake", "-S", project, "-B", tmp_path / "build", "-GNinja", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return " ".join((done.stdout + done.stderr).split())

    return run_cmake


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "method"), [("http", "GET"), ("https", "CONNECT")])
def test_libraries_come_through_a_proxy_once(configure, serve, tmp_path, scheme, method):
    mirror, proxy, requests = serve(scheme)
    trust = f"-DCMAKE_TLS_CAINFO={tmp_path / 'certificate.pem'}"
    for _ in range(2):
        configure(mirror, trust, HARDTACK_FETCH="all", **{f"{scheme.upper()}_PROXY": proxy})
        assert requests == [method] * len(LIBRARIES)

    build = tmp_path / "build"
    run("cmake", "--build", build)
    assert run(build / "user") == "from the mirror\n"
    headers = run("ninja", "-C", build, "-t", "deps")
    for name in LIBRARIES:
        assert f"libraries/{name}/" in headers
        assert (build / "licenses" / f"{name}.txt").read_text() == f"The licence of {name}"


def test_only_what_the_system_lacks_is_fetched(configure, project, tmp_path):
    log = configure(project / "mirror", "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON")
    assert [path.name for path in (tmp_path / "build" / "libraries").iterdir()] == ["fmt"]
    assert log.count("Using the system's") == len(LIBRARIES) - 1


def test_failures_say_what_to_do(configure, serve, project, tmp_path):
    def refusal(mirror, fetch="missing"):
        settings = [f"-DHARDTACK_MIRROR={mirror}", f"-DHARDTACK_FETCH={fetch}"]
        return configure(mirror, *settings, "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON", succeeds=False)

    mirror = serve("http")[0]
    log = refusal(mirror.replace("://", "://me:secret@") + "/nothing/")
    assert f"hardtack needs fmt. Cannot get {mirror}/nothing/fmt-" in log
    assert "libfmt-dev" in log
    assert "secret" not in log
    assert "SSL" in refusal(serve("https")[0])
    assert "no such file" in refusal(tmp_path)
    assert "HARDTACK_FETCH is none" in refusal(mirror, "none")
    assert "must be missing, all or none" in refusal(mirror, "yes")

    [archive] = (project / "mirror").glob("fmt-*")
    (tmp_path / archive.name).write_bytes(archive.read_bytes() + b"\0")
    assert "its SHA-256 is" in refusal(tmp_path)
    assert not list((tmp_path / "build").rglob("format.h"))


def test_the_sources_suit_a_newer_fmt():
    """From version 11, fmt::join is in fmt/ranges.h alone. The tests build with an older fmt."""

    @functools.cache
    def has_ranges(file):
        text = file.read_text()
        ours = (ROOT / "src" / name for name in re.findall(r'^#include "(.+)"', text, re.MULTILINE))
        return "<fmt/ranges.h>" in text or any(has_ranges(path) for path in ours if path.exists())

    joining = [file for file in (ROOT / "src").rglob("*.*") if "fmt::join" in file.read_text()]
    assert [file for file in joining if not has_ranges(file)] == []
