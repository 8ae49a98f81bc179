"""Time the web page from a key press to the repainted table, in Chromium.

python benchmarks/page_latency.py ROWS TASK (Usual | Fast)
"""

import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from classify_speed import write_file
from playwright.sync_api import sync_playwright

PRESS = """key => new Promise(done => {
    const answers = () => document.querySelector("#board [data-answers]").dataset.answers;
    const before = answers(), start = performance.now();
    const look = () => answers() === before ? requestAnimationFrame(look)
        : setTimeout(() => done(performance.now() - start));
    document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    look();
})"""


def main(size, task, effort):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_file(path := Path(folder) / "spec.csv", int(size))
        command = [Path(sys.executable).with_name("reqclass"), "ui", "--no-browser", "--port", "0"]
        server = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"REQCLASS_HOME": folder}
        )
        try:
            quiet = ["--disable-background-networking", "--disable-component-update"]
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
            page.goto(next(word for word in server.stdout.readline().split() if word.startswith("http")))
            page.locator("#label-file input[type=file]").set_input_files(path)
            page.locator("#label-preview table").wait_for()
            page.get_by_role("combobox", name="Task", exact=True).click()
            page.get_by_role("option", name=task, exact=True).click()
            page.get_by_role("radio", name=effort).click()
            page.get_by_role("button", name="Classify").click()
            page.locator("#board .question").wait_for(timeout=0)
            times = []
            for at in range(100):
                page.wait_for_timeout(200)
                times.append(page.evaluate(PRESS, "12"[at % 2]))
            print(f"median {statistics.median(times):.0f} ms, slowest of {len(times)} {max(times):.0f} ms")
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
