"""The page in Chromium and Firefox, with real clicks, keys and reloads."""

from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys

FIXTURES = Path(__file__).parents[3] / "fixtures" / "scripts"
PLAIN = "python train.py\n"
WARNS = 'eval "$1"\npython train.py\n'
LISTED = "#scripts td a"
TITLE = "#script h1"
ORIGINAL, OUTPUT = ".pane:first-child", ".pane:last-child"
LONG_FOLDER = "/".join(["experiments-with-a-long-name"] * 6)


@pytest.fixture
def mixed(project, show):
    project.write(a=WARNS, b=PLAIN, c=WARNS, d="if\n", e=f"source ./f.sh\n{PLAIN}", f="SEED=1\n")
    project.write(g=WARNS)
    show(".", "-o", "out")


# Links


def test_next_and_previous_keep_to_the_filter_after_a_reload(browser, mixed):
    browser.click(".tiles button", "with warnings")
    browser.open("a.sh")
    browser.reload()
    browser.click("nav a", "Next")
    browser.wait_for(TITLE, "c.sh")
    assert browser.texts("#position") == ["2 of 3 · has warnings"]
    browser.press("j")
    browser.wait_for(TITLE, "g.sh")
    browser.reload()
    browser.click("nav a", "Previous")
    browser.wait_for(TITLE, "c.sh")
    browser.click("#script a", "Overview")
    browser.wait_for(LISTED, "a.sh", "c.sh", "g.sh")
    browser.click("#clear")
    browser.wait_for("#count", "7 of 7")


def test_the_search_survives_a_reload_and_the_back_button(browser, mixed):
    browser.press("/", 'eval "$1"')
    browser.wait_for(LISTED, "a.sh", "c.sh", "g.sh")
    browser.open("c.sh")
    browser.reload()
    browser.driver.back()
    browser.wait_for(LISTED, "a.sh", "c.sh", "g.sh")
    assert browser.each("#search", "(one) => one.value") == ['eval "$1"']


def test_a_link_opens_the_same_script_once_another_is_added(project, browser, show):
    project.write(**{"b & c=1#%+é": PLAIN, "d": WARNS, "e": PLAIN})
    show(".", "-o", "out")
    browser.click(".tiles button", "safe to merge")
    link, *_ = browser.each(LISTED, "(one) => one.hash")
    project.write(a=PLAIN)
    project.scripts(".", "-o", "out")
    browser.load(project.page, link)
    assert browser.texts(f"{TITLE}, #position") == ["b & c=1#%+é.sh", "2 of 3 · safe to merge"]


def test_links_that_are_out_of_date_say_so(project, browser, mixed):
    browser.load(project.page, "#2")
    assert browser.texts(TITLE) == ["b.sh"] and browser.fragment == "#script=b.sh"
    assert "number 2" in browser.texts("#notice")[0]
    for fragment, name in [("#99", "number 99"), ("#script=gone.sh", "gone.sh")]:
        browser.load(project.page, fragment)
        assert browser.texts("#notice, #count") == [f"This report has no script {name}.", "7 of 7"]
    browser.load(project.page, "#script=jobs/c.sh")
    assert browser.texts(TITLE) == ["c.sh"] and "jobs/c.sh" in browser.texts("#notice")[0]
    browser.load(project.page, "#result=differs")
    assert browser.texts("#nothing, #clear") == ["Clear the filters", "No script fits: differs."]


def test_filters_search_and_keys_with_500_scripts(project, browser, show):
    project.write(**{f"job{n:03}": f"python train.py --shard part{n}x\n" for n in range(498)})
    project.write(job100b="if\n", job400b="fi\n")
    show(".", "--to", "shell", "-o", "out")
    assert (len(browser.texts(LISTED)), browser.texts(".line")) == (500, [])
    browser.press("/", "PART77x")
    browser.wait_for(LISTED, "job077.sh")
    browser.press(Keys.ESCAPE)
    browser.wait_for("#count", "500 of 500")
    browser.click(".tiles button", "refused")
    browser.press("j", Keys.ENTER)
    browser.wait_for(TITLE, "job100b.sh")
    browser.press("j")
    browser.wait_for(f"{TITLE}, .line", "job400b.sh", "fi")
    browser.press(Keys.ESCAPE)
    browser.wait_for("#count", "2 of 500")
    assert browser.evaluate("document.activeElement.textContent") == "job400b.sh"


# The overview


def test_the_counts_add_up_and_each_filters(browser, mixed):
    assert browser.texts("#summary b") == ["2 of 7 scripts are safe to merge."]
    expected = {
        "safe to merge": ["b.sh", "e.sh"],
        "with warnings": ["a.sh", "c.sh", "g.sh"],
        "refused": ["d.sh"],
        "left as shell": ["f.sh"],
    }
    assert browser.texts(".tiles b") == [str(len(names)) for names in expected.values()]
    for label, names in expected.items():
        browser.click(".tiles button", label)
        browser.wait_for(LISTED, *names)


def test_only_what_is_safe_is_green(browser, mixed):
    colour = "(one) => getComputedStyle(one).color"
    green = browser.each(".tiles b", colour)[0]
    badges = browser.each(".result .badge", colour)
    greens = [name for name, one in zip(browser.texts(LISTED), badges, strict=True) if one == green]
    assert greens == ["b.sh", "e.sh"]
    browser.open("a.sh")
    assert green not in browser.each("#script .badge", colour)


def test_the_names_of_missing_files_are_whole(project, browser, show):
    missing = f"{LONG_FOLDER}/settings-that-are-gone.sh"
    project.write(job=f"source ./{missing}\n{PLAIN}")
    show("job.sh", missing)
    is_cut = "(one) => one.scrollWidth > one.clientWidth + 1 && one.clientWidth > 0"
    assert "settings-that-are-gone.sh" in browser.texts(LISTED)
    assert not any(browser.each("html, td, td div", is_cut))
    browser.click("[data-tab]", "Sources and starts")
    assert missing in browser.texts("#ties td")[1]
    assert not any(browser.each("html, td, td div", is_cut))
    browser.click("#ties a", "job.sh")
    browser.wait_for(TITLE, "job.sh")
    assert not any(browser.each("html, .body, .body div", is_cut))


# One script


@pytest.mark.parametrize("target", ["python", "shell"])
def test_the_counterpart_is_in_view_in_a_long_script_with_a_long_path(
    project, browser, show, target
):
    (project.folder / LONG_FOLDER).mkdir(parents=True)
    appends = "".join(f'ARGS+=" --option-{number} {number}"\n' for number in range(120))
    ending = "if [ -d data ]; then\n  echo here\nelse\n  echo gone\nfi\n\npython train.py $ARGS\n"
    name = f"{LONG_FOLDER}/job"
    project.write(**{name: f'ARGS=""\n{appends}{ending}', "other": PLAIN})
    show(".", "-o", "out", "--to", target)
    browser.click(LISTED, "job.sh")
    browser.wait_for(TITLE, f"{name}.sh")

    def assert_marks(text):
        assert any(text in line for line in browser.texts(f"{OUTPUT} .linked"))
        assert all(browser.in_view(".linked"))

    browser.click(f"{ORIGINAL} .line", "--option-90 ")
    assert_marks("--option-90")
    for text in [*(f"--option-{n}" for n in range(91, 120)), "if ", "here", "else", "gone", ""]:
        browser.press(Keys.ARROW_DOWN)
        assert_marks(text)
    browser.press(Keys.ARROW_DOWN)  # past the blank line
    assert_marks("train.py")
    assert browser.evaluate("document.documentElement.scrollHeight <= innerHeight")

    browser.click(f"{OUTPUT} .line", "--option-3")
    browser.press(Keys.ARROW_UP)
    assert browser.texts(f"{ORIGINAL} .linked") == ['ARGS+=" --option-2 2"']
    assert all(browser.in_view(".linked"))


def test_a_line_without_a_counterpart_says_so(project, browser, show):
    project.write(job=PLAIN)
    show("job.sh")
    browser.open("job.sh")
    browser.press(Keys.ARROW_DOWN)
    assert browser.texts(".status")[0].startswith("line 1 ↔ output ")
    browser.click(f"{OUTPUT} .line", "import ")
    assert browser.texts(".status")[0].endswith("has no counterpart")


def test_the_list_of_changes_says_what_it_hides_and_shows_all(project, browser, show):
    steps = "".join(f"STEP{number}=`date`\n" for number in range(11))
    launch = 'torchrun --nnodes 2 --nproc_per_node 2 --node_rank "$1" train.py\n'
    project.write(long=f"#!/bin/bash\n{steps}{launch}", short=f"#!/bin/bash\nA=`date`\n{PLAIN}")
    scripts = show(".", "--to", "shell", "-o", "out", "--launcher", "srun")
    count, more = len(scripts["long.sh"]["remarks"]), ".facts .card:first-child .more"
    browser.open("long.sh")
    seen = sum(browser.in_view(".remark"))
    assert 3 <= seen < 12 <= count
    assert browser.texts(".heading h2") == [f"Changes and messages ({count})"]
    (offer,) = browser.texts(more)
    hidden, rest = offer.split(" ", 1)
    assert abs(int(hidden) - (count - seen)) <= 1  # one may be cut by no more than its padding
    assert rest == f"more not in view · Show all {count}" and all(browser.in_view(more))
    browser.click(more)
    assert all(browser.in_view(".remark"))
    browser.click(".remark", "line 12")
    assert browser.texts(".linked") == ["STEP10=`date`", "STEP10=$(date)"]
    assert all(browser.in_view(".linked"))
    browser.press("j")
    browser.wait_for(TITLE, "short.sh")
    assert all(browser.in_view(".remark")) and not browser.texts(more)


def test_a_folded_script_opens_at_its_recipe(project, browser, show):
    options = " ".join(f"--shared-{number} on" for number in range(40)).replace(" --", " \\\n --")
    sizes = range(10, 50)
    project.write(**{f"job_{n}": f"torchrun train.py --layers {n} {options}\n" for n in sizes})
    show("fold", ".")
    assert browser.texts("#folded") == ["40 are folded into 1 launcher."]
    browser.open("job_45.sh")
    lines = zip(browser.texts(f"{OUTPUT} .line"), browser.in_view(f"{OUTPUT} .line"), strict=True)
    assert any("layers=45" in text for text, seen in lines if seen)


def test_linked_lines_the_picture_and_the_family(browser, show):
    show(str(FIXTURES), "-o", "out")
    browser.click("[data-tab]", "Sources and starts")
    assert browser.texts("#ties a") == ["mpi_driver.sh", "rank_binding.sh"]
    browser.click("#ties a", "rank_binding.sh")
    browser.wait_for(TITLE, "rank_binding.sh")
    browser.click(".line", "export MASTER_PORT=29617")
    assert browser.texts(".linked") == ["export MASTER_PORT=29617", 'MASTER_PORT="29617",']
    assert browser.texts(".rank b") == [f"local rank {rank}" for rank in range(4)]
    browser.click(".facts a")
    browser.wait_for(TITLE, "mpi_driver.sh")


def test_text_stays_text_and_nothing_is_loaded(project, browser, show):
    markup = "</script><!--<script><img src=x.png><i>{{ 7 * 7 }}"
    name = "<img src=x.png>&amp;'"
    project.write(**{name: f"# {markup}\ntorchrun --nnodes '{markup}' a.py\nbash '{markup}.sh'\n"})
    show(".")
    browser.open(f"{name}.sh")
    assert browser.texts(".line")[0] == f"# {markup}"
    assert markup in browser.texts(".picture")[0]
    assert not browser.each("img, i, link, [src], a:not([href^='#'])", "(one) => one.outerHTML")
    assert browser.evaluate('performance.getEntriesByType("resource").length') == 0
    assert browser.each(".panes", "(one) => getComputedStyle(one).display") == ["grid"]
