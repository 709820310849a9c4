"""Install a wheel into a clean environment outside the checkout, and run `demo` and `review`.

An argument, such as git+file:///path/to/clone, is installed in place of the wheel.
"""

import re
import subprocess
import sys
import tempfile
import urllib.request
from http.cookiejar import CookieJar
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def main(folder):
    def run(*args):
        subprocess.run(args, cwd=folder, check=True)

    if len(sys.argv) > 1:
        package = sys.argv[1]
    else:
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT)
        package = next(folder.glob("surgeme-*.whl"))
    run(sys.executable, "-m", "venv", "env")
    programs = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    run(programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", package)
    run(programs / "surgeme", "demo", "--out", "demo")
    assert "image/svg+xml" in (folder / "demo" / "report.html").read_text("utf-8")

    command = [programs / "surgeme", "review", "demo/study", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://\S+", line) for line in server.stdout)
            address = next(filter(None, found))[0]
            cookies = urllib.request.HTTPCookieProcessor(CookieJar())
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), cookies)
            page = browser.open(address, timeout=60)
            script = re.search(r'<script[^>]* src="([^"]+)"', page.read().decode())[1]
            assert browser.open(urllib.request.urljoin(page.url, script), timeout=60).read()
        finally:
            server.terminate()
    print("The installed package runs demo and review.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
