"""Runs the examples in the docstrings and the manual, and follows the manual's links."""

import doctest
import inspect
import pickle
import re
import runpy
from pathlib import Path

import pytest
from places import open_place

import upsweep

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/*/README.md")])


@pytest.mark.parametrize("name", [None, *upsweep.__all__])
def test_docstring(name):
    text = (getattr(upsweep, name) if name else upsweep).__doc__
    test = doctest.DocTestParser().get_doctest(text, {"upsweep": upsweep}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted and not failed


def snippets():
    """One that starts with the comment "On a GPU" needs PyTorch with CUDA."""
    for page in PAGES:
        for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.S)):
            place = next((f"{name}_cpu" for name in ("torch", "jax") if name in code), "numpy")
            place = "torch_gpu" if code.startswith("# On a GPU") else place
            yield pytest.param(place, code, id=f"{page.stem}-{number}-{place}")


@pytest.mark.parametrize(("needs", "code"), list(snippets()))
def test_manual(needs, code):
    place = open_place(needs)
    if code.startswith("# PyTorch after 2.4") and place.xp.__version__ < "2.5":
        pytest.skip("PyTorch 2.4 cannot do it")
    assert "assert" in code
    exec(code, {"upsweep": upsweep})


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.places("torch_cpu", "torch_gpu")
@pytest.mark.parametrize("name", ["min_gru", "volume_rendering"])
def test_an_example_trains(place, name):
    losses = runpy.run_path(str(ROOT / f"examples/{name}.py"))["train"](place.device)
    assert max(losses[-10:]) < losses[0] / 50


def test_functions_show_their_signatures_and_can_be_pickled():
    shown = "(x, axis=None, dtype=None, out=None, *, dim=None)"
    assert str(inspect.signature(upsweep.cumsum)) == shown
    assert pickle.loads(pickle.dumps(upsweep.sort)) is upsweep.sort
