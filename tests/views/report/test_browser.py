"""The page in headless Chromium. A second page holds it in a frame and plays the user."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.tools import needs

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
FIXTURES = Path(__file__).parents[3] / "fixtures" / "scripts"
DRIVER = """<!doctype html><meta charset="utf-8"><pre></pre>
<iframe src="report.html" width="1400" height="900"></iframe>
<script>
onload = async () => {
  const page = frames[0].document, seen = {};
  const all = (selector) => [...page.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((one) => one.textContent.trim());
  const listed = () => texts("#scripts tr:not([hidden]) a");
  const moved = (action) => new Promise((done) => {
    frames[0].addEventListener("hashchange", () => setTimeout(done), { once: true });
    action();
  });
  const open = (name) => moved(() => all("#scripts a").find((a) => a.textContent == name).click());
  const press = (key) =>
    page.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const type = (text) => {
    page.activeElement.value = text;
    page.activeElement.dispatchEvent(new Event("input"));
  };
  try { STEPS } catch (error) { seen.error = String(error); }
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""

pytestmark = needs("Chromium", CHROMIUM)


def play(project, steps):
    driver = project.folder / "driver.html"
    driver.write_text(DRIVER.replace("STEPS", steps))
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --allow-file-access-from-files
        --virtual-time-budget=20000 --dump-dom""".split()
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # it does not start as root otherwise
    command = [CHROMIUM, *flags, f"--user-data-dir={project.folder / 'profile'}", driver.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    found = re.search(r"<pre>(.+)</pre>", done.stdout)
    assert found, done.stderr
    seen = json.loads(html.unescape(found[1]))
    assert "error" not in seen
    return seen


def test_linked_lines_the_picture_and_the_family(project):
    project.scripts(str(FIXTURES), "-o", "out")
    seen = play(
        project,
        """
        all('[data-tab="ties"]')[0].click();
        seen.ties = texts("#ties:not([hidden]) a");
        await open("rank_binding.sh");
        all(".line").find((line) => line.textContent == "export MASTER_PORT=29617").click();
        seen.clicked = texts(".linked");
        all(".code")[0].focus();
        press("ArrowDown");
        seen.below = texts(".linked");
        seen.ranks = texts(".rank b");
        await moved(() => all(".facts a")[0].click());
        seen.caller = texts("#script h1");
        """,
    )
    assert seen["ties"] == ["mpi_driver.sh", "rank_binding.sh"]
    assert seen["clicked"] == ["export MASTER_PORT=29617", 'MASTER_PORT="29617",']
    assert len(seen["below"]) == 2 and all("COMM_WORLD_RANK" in line for line in seen["below"])
    assert seen["ranks"] == [f"local rank {rank}" for rank in range(4)]
    assert seen["caller"] == ["mpi_driver.sh"]


def test_filters_search_and_keys_with_500_scripts(project):
    project.write(**{f"job{n:03}": f"python train.py --shard part{n}x\n" for n in range(498)})
    project.write(job100b="if\n", job400b="fi\n")
    project.scripts(".", "--to", "shell", "-o", "out")
    seen = play(
        project,
        """
        seen.start = [listed().length, all(".line").length];
        press("/");
        type("PART77x");
        seen.found = listed();
        press("Escape");
        all('[data-tag="refused"]')[0].click();
        press("Enter");
        await moved(() => page.activeElement.click());
        await moved(() => press("j"));
        seen.next = [...texts("#script h1"), ...texts(".line")];
        await moved(() => press("Escape"));
        seen.back = [page.activeElement.textContent, ...texts("#count")];
        """,
    )
    assert seen == {
        "start": [500, 0],
        "found": ["job077.sh"],
        "next": ["job400b.sh", "fi"],
        "back": ["job400b.sh", "2 of 500"],
    }


def test_text_stays_text_and_nothing_is_loaded(project):
    markup = "</script><!--<script><img src=x.png><i>{{ 7 * 7 }}"
    name = "<img src=x.png>&amp;"
    project.write(**{name: f"# {markup}\ntorchrun --nnodes '{markup}' a.py\nbash '{markup}.sh'\n"})
    project.scripts(".")
    seen = play(
        project,
        f"""
        await open({json.dumps(name + ".sh")});
        seen.line = texts(".line")[0];
        seen.picture = texts(".picture")[0];
        seen.elements = all("img, i, link, [src], a:not([href^='#'])").length;
        seen.loaded = frames[0].performance.getEntriesByType("resource").length;
        seen.styled = frames[0].getComputedStyle(all(".panes")[0]).display;
        """,
    )
    assert markup in seen.pop("picture")
    assert seen == {"line": f"# {markup}", "elements": 0, "loaded": 0, "styled": "grid"}
