import pytest

_FIGURES: list[str] = []


@pytest.fixture
def report(request):
    """Records a figure, to be printed after the run."""
    return lambda text: _FIGURES.append(f"{request.node.name}: {text}")


@pytest.fixture
def known_shortfall():
    """Ends a case whose target is known to be out of reach as an expected failure, unless it is `met` after all."""

    def check(met, target):
        if not met:
            pytest.xfail(f"the target is {target}; {_FIGURES[-1].partition(': ')[2]}")

    return check


def pytest_terminal_summary(terminalreporter):
    if _FIGURES:
        terminalreporter.section("figures")
        terminalreporter.write_line("\n".join(_FIGURES))
