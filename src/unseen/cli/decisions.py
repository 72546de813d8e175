"""Commands that go in front of another command, and help to decide what to do with its answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

import unseen
from unseen.cli.options import Job
from unseen.errors import InputError
from unseen.exact.posterior import Posterior
from unseen.exact.values import shown
from unseen.groups import Estimates
from unseen.progress import track

Command = Annotated[str, Parameter(allow_leading_hyphen=True)]
Parse = Callable[[Sequence[str]], Job]


@dataclass(frozen=True)
class Around:
    """A job that can be made once the command inside it has been parsed."""

    job: Callable[[Parse], Job]


def compare(*command: Command, rival: list[str] | None = None) -> Around:
    """Weigh several models of the same data.

    Example: unseen compare counts 2 1 --prior "poisson(4)" --rival detection=0.3 --rival detection=0.8

    Parameters
    ----------
    command
        Any other command, with the options that the models share.
    rival
        One model, as option=value; join several with a semicolon. Histories with no model need none.
    """

    def job(parse: Parse) -> Job:
        jobs = {name: parse([*command, *_options(name)]) for name in rival or ()} or {"": parse(command)}
        first = next(iter(jobs.values()))
        if "-" in first.inputs and len(jobs) > 1:
            raise InputError("Standard input can be read only once. To compare models, give a file.")

        def compute() -> Any:
            results = {name: _single(jobs[name].compute(), "compare") for name in track(jobs, "Fitting each model")}
            if all(isinstance(result, Posterior) for result in results.values()):
                return unseen.compare(results if rival else results[""])
            return unseen.compare_sites(results)

        return Job(compute, first.output, tuple(path for each in jobs.values() for path in each.inputs))

    return Around(job)


def sensitivity(*command: Command, priors: list[str] | None = None) -> Around:
    """How the answer moves under other reasonable priors.

    Example: unseen sensitivity removals 38 26 12

    Parameters
    ----------
    command
        Any other command, with its options.
    priors
        A prior to try instead of the usual ones; give it once for each.
    """
    return _then(command, "sensitivity", lambda result, level: unseen.sensitivity(result, priors, level=level))


def plan(
    *command: Command,
    visits: int | None = None,
    visit_detection: str | None = None,
    sample: list[int] | None = None,
    seed: int = 0,
) -> Around:
    """What more visits, or another sample, can be expected to tell.

    Example: unseen plan counts 0 0 --detection 0.3 --prior "binomial(5, 0.6)" --visits 12

    Parameters
    ----------
    command
        Any command for one population, with its options.
    visits
        Look at 1 up to this many more counts.
    visit_detection
        Detection on those visits. By default it is as before.
    sample
        The size of another sample; give it once for each size.
    seed
        For outcomes that are too many to sum.
    """
    options: dict[str, Any] = {"visits": visits, "detection": visit_detection, "sample": sample, "seed": seed}
    return _then(command, "plan", lambda result, level: unseen.plan(result, level=level, **options))


def _then(command: Sequence[str], name: str, decide: Callable[[Any, float], Any]) -> Around:
    def job(parse: Parse) -> Job:
        inner = parse(command)
        return Job(lambda: decide(_single(inner.compute(), name), inner.output.level), inner.output, inner.inputs)

    return Around(job)


def _single(result: Any, name: str) -> Any:
    if isinstance(result, Estimates) or hasattr(result, "attrs"):
        raise InputError(f"`unseen {name}` works on one answer at a time. Leave out --by.")
    return result


def _options(rival: str) -> list[str]:
    settings = [setting.partition("=") for setting in rival.split(";")]
    if not all(name.strip() and equals for name, equals, _ in settings):
        raise InputError(f"Cannot read the rival {shown(rival)}. Write option=value, as in --rival model=Mh.")
    return [f"--{name.strip().replace('_', '-')}={value.strip()}" for name, _, value in settings]
