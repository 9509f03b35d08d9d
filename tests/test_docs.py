"""The Python in the README and the docs runs: each page as one program, in an empty folder."""

import re
from pathlib import Path

import pytest
from programs import need_gl, run_python

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]
CLOSE_WINDOWS = "import pyglet; pyglet.clock.schedule_interval(lambda _: pyglet.app.exit(), 0.5)"


def program_of(text):
    """The blocks, on the lines where the page has them, so that a traceback's numbers are the page's."""
    program = CLOSE_WINDOWS if "pyglet" in "".join(BLOCK.findall(text)) else ""
    for block in BLOCK.finditer(text):
        program += "\n" * (text.count("\n", 0, block.start(1)) - program.count("\n")) + block[1]
    return program


def label(page):
    return f"{page.name} with a window" if "pyglet" in program_of(page.read_text(encoding="utf-8")) else page.name


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_the_code_on_a_page_runs(page, tmp_path):
    program, script = program_of(page.read_text(encoding="utf-8")), tmp_path / f"{page.stem}_page.py"
    if program.startswith(CLOSE_WINDOWS):
        need_gl()
    script.write_text(f"{program}\nprint('the end of the page')\n", encoding="utf-8")
    assert run_python(tmp_path, script).endswith("the end of the page\n")


def test_the_guide_for_games_runs_as_far_as_it_needs_no_display(tmp_path):
    text = (ROOT / "docs/games.md").read_text(encoding="utf-8")
    blocks = [block for block in BLOCK.findall(text) if "pyglet" not in block]
    (script := tmp_path / "games_page.py").write_text("\n".join([*blocks, "print('the end')"]), encoding="utf-8")
    assert run_python(tmp_path, script).endswith("the end\n")


def test_every_pyglet_window_that_we_show_suits_a_retina_screen():
    """pyglet would count in the screen's pixels there, and a world would fill a quarter of its window."""
    texts = [file.read_text(encoding="utf-8") for file in [*PAGES, *ROOT.glob("examples/**/*.py")]]
    windowed = [text for text in texts if "pyglet.window.Window" in text]
    assert len(windowed) >= 2
    for text in windowed:
        assert 'pyglet.options.dpi_scaling = "stretch"' in text.partition("pyglet.window.Window")[0]


def test_the_guides_are_among_the_pages():
    assert {"behaviors.md", "games.md"} <= {page.name for page in PAGES}
