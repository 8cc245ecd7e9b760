"""Opening pages in a real browser."""

import json
import os
import re
import shutil
import subprocess
from html import escape
from html.parser import HTMLParser

import pytest


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def browse(path, *flags):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    quiet = ["gpu", "quic", "background-networking", "component-update", "sync"]
    command = [chromium, "--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr", "--dump-dom"]
    command += [f"--user-data-dir={path.with_suffix('.profile')}", *flags, path.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    return Page(done.stdout), [line for line in done.stderr.splitlines() if ":CONSOLE" in line]


def measured(report, width, printed, expression):
    """The value of a JavaScript expression on `page`, the report laid out at this width."""
    source = re.sub(r"<meta http-equiv.*>", "", report.read_text(encoding="utf-8"))
    if printed:
        source = source.replace("@media print", "@media all").replace(
            "@media screen", "@media print"
        )
        source = source.replace("<details>", "<details open>")
    show = f"const page = contentDocument; document.body.append(JSON.stringify({expression}))"
    frame = f'<iframe width="{width}" onload="{escape(show)}" srcdoc="{escape(source)}"></iframe>'
    (path := report.with_name("framed.html")).write_text(frame, encoding="utf-8")
    return json.loads(browse(path)[0].text)
