"""Every command of the README and docs/ that tests/manual/rules.py does not excuse."""

import functools
import http.server
import os
import queue
import shutil
import subprocess
import threading

import pytest

import tiny_models
from manual import files, pages, reader, rules

WITH_COMMANDS = [
    page for page in pages.PAGES if not all(map(rules.why_skipped, pages.commands(page)))
]

# It resolves no name, so it can reach only our own server.
OFFLINE = [
    "--headless",
    "--no-sandbox",
    "--no-proxy-server",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

REPORT = """<script>
  const output = document.querySelector("output");
  const report = () => fetch("/", { method: "POST", body: output.textContent });
  new MutationObserver(report).observe(output, { childList: true });
</script>"""


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.stem)
def test_a_page(page, hardtack_path, hardtack_environment, tmp_path):
    reader.follow(page.stem, pages.commands(page), hardtack_path, hardtack_environment, tmp_path)


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_recipe_for_a_browser(hardtack_path, hardtack_environment, tmp_path):
    recipes = pages.named("recipes")
    build = [command for command in pages.commands(recipes) if "-t wasm" in command.text]
    folder = reader.follow("recipes", build, hardtack_path, hardtack_environment, tmp_path)
    [html] = [block.text for block in pages.blocks(recipes) if block.language == "html"]
    (folder / "dist/wasm/index.html").write_text(html + REPORT)
    shown = queue.Queue()

    class Site(http.server.SimpleHTTPRequestHandler):
        def do_POST(self):
            shown.put(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(204)
            self.end_headers()

    site = functools.partial(Site, directory=folder / "dist/wasm")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        command = ["chromium", *OFFLINE, f"--user-data-dir={tmp_path / 'profile'}", url]
        with subprocess.Popen(command, env={"PATH": os.environ["PATH"], "HOME": folder}) as browser:
            try:
                numbers = shown.get(timeout=120).split()
            finally:
                browser.terminate()
                server.shutdown()
    assert list(map(float, numbers)) == tiny_models.layer_of(files.X)[0].tolist()
