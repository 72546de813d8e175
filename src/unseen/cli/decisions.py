"""Commands that go in front of another command, and help to decide what to do with its answer."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any

from cyclopts import Parameter

import unseen
from unseen.cli.options import Around, Job, Parse, Several
from unseen.core.wording import shown
from unseen.decisions.answers import is_fit
from unseen.errors import ImpossibleDataError, InputError, UnseenError
from unseen.progress import track

Command = Annotated[str, Parameter(allow_leading_hyphen=True)]


def compare(*command: Command, rival: Several = None) -> Around:
    """Weigh several models of the same data.

    Example: unseen compare counts 2 1 --prior "poisson(4)" --rival detection=0.3 detection=0.8

    Parameters
    ----------
    command
        Any other command, with the options that the models share.
    rival
        The models, each as option=value, or several of those joined by semicolons. Without any, the models that
        a default answer for one population averages are compared.
    """

    def job(parse: Parse) -> Job:
        jobs = {name: parse([*command, *_options(name, command)]) for name in rival or ()} or {"": parse(command)}
        first = next(iter(jobs.values()))
        if "-" in first.inputs and len(jobs) > 1:
            raise InputError("Standard input can be read only once. To compare models, give a file.")

        inputs = tuple(path for each in jobs.values() for path in each.inputs)
        if groupings := {name: each.grouping for name, each in jobs.items() if each.grouping}:
            from unseen.decisions.grouping import with_rivals

            readings = [each.recipe.analyses[""].splitting for each in groupings.values()]
            if readings.count(readings[0]) < len(jobs):
                raise InputError(
                    "The models must share their groups. Give --by and options on reading outside --rival."
                )
            return Job.by_group(with_rivals(groupings, _weigh), first.output, inputs)

        def compute() -> Any:
            return _weigh({name: _attempt(jobs[name], name) for name in track(jobs, "Fitting each model")})

        return Job(compute, first.output, inputs)

    return Around(job)


def sensitivity(*command: Command, priors: Several = None) -> Around:
    """How the answer moves under other reasonable priors, and if an assumption fails.

    Example: unseen sensitivity removals 38 26 12

    Parameters
    ----------
    command
        Any other command, with its options.
    priors
        For one population, priors on its total to try instead of the usual ones.
    """

    return Around(lambda parse: _then(parse(command), partial(unseen.sensitivity, priors=priors)))


def plan(
    *command: Command,
    visits: int | None = None,
    visit_detection: str | None = None,
    sample: Several = None,
    coverage: str | None = None,
    seed: int = 0,
) -> Around:
    """What more visits, or another sample, can be expected to tell.

    Example: unseen plan counts 0 0 --detection 0.3 --prior "binomial(5, 0.6)" --visits 12

    Parameters
    ----------
    command
        Any command for one population, with its options.
    visits
        Look at 1 up to this many more counts or removal passes.
    visit_detection
        Detection on those visits. By default it is as before.
    sample
        The size of another sample, or several to choose from.
    coverage
        For kinds, the share of sightings that should be of kinds already seen, such as 0.99.
    seed
        For outcomes that are too many to sum.
    """
    options: dict[str, Any] = {"visits": visits, "detection": visit_detection, "sample": sample, "coverage": coverage}
    return Around(lambda parse: _then(parse(command), partial(unseen.plan, seed=seed, **options)))


def _then(inner: Job, verb: Callable[..., Any]) -> Job:
    decide = partial(verb, level=inner.output.level)
    if inner.grouping:
        return Job.by_group(inner.grouping.also(decide), inner.output, inner.inputs)
    return Job(lambda: decide(_answer(_attempt(inner))), inner.output, inner.inputs)


def _weigh(results: Mapping[str, Any]) -> Any:
    if not any(map(is_fit, results.values())):
        return unseen.compare(results)
    from unseen.decisions.ranking import rank_or_compare

    return rank_or_compare(results)


def _attempt(job: Job, rival: str = "") -> Any:
    """Impossible data are a result here: they give a rival the weight 0."""
    if job.summarise:
        raise InputError("--per, --change and --predict go with a fit on its own. Leave them out here.")
    try:
        return job.compute()
    except ImpossibleDataError as error:
        return error
    except UnseenError as error:
        raise type(error)(f"With {rival}: {error}" if rival else error) from None


def _answer(result: Any) -> Any:
    if isinstance(result, UnseenError):
        raise result
    return result


def _options(rival: str, shared: Sequence[str]) -> list[str]:
    words: list[str] = []
    for name, equals, value in (setting.partition("=") for setting in re.split(r";(?=[^;:]*=|\s*$)", rival)):
        if not name.strip() or not equals:
            raise InputError(f"Cannot read the rival {shown(rival)}. Write option=value, as in --rival model=Mh.")
        several = re.fullmatch(r"[\d.eE\s-]+", value) and len(value.split()) > 1
        flag = f"--{name.strip().replace('_', '-')}"
        if flag in (word.partition("=")[0] for word in shared):
            raise InputError(f"{flag} is given both for all the models and in --rival. Keep one.")
        words += [flag, *value.split()] if several else [f"{flag}={value.strip()}"]
    return words
