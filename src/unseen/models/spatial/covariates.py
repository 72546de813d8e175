"""What the formulas of a spatial model can use: the classes of animals, the traps, the occasions and the habitat."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln

from unseen.core.wording import listed, plural, quoted
from unseen.errors import InputError
from unseen.formulas.formula import Formula
from unseen.formulas.variables import as_labels, is_missing
from unseen.models.spatial.likelihood import MOVEMENT
from unseen.numerics.arrays import Array
from unseen.regression.parameters import DETECTION, Parameter
from unseen.regression.predictor import Predictor, build_predictor
from unseen.tables.layouts.trapping import Trapping
from unseen.tables.names import same_name

CAUGHT_BEFORE, OCCASION = "caught_before", "occasion"

HAZARD = Parameter(
    DETECTION, "log", "Captures an occasion at a home centre (λ₀)", level_sd=1.5, slopes_sd=1.5, called="λ₀"
)
SCALE = Parameter(MOVEMENT, "log", "Scale of movement, σ (m)", level_sd=1.0, slopes_sd=0.7, called="σ in m")

_MOST_CLASSES = 12
_MOST_RATES = 5000


@dataclass(frozen=True)
class Classes:
    """Each combination of traits that some animal is known to have."""

    traits: Mapping[str, Array]
    """By column, each class's value."""
    possible: Array
    """Classes × animals: whether the animal may be of the class."""

    def __len__(self) -> int:
        return len(self.possible)

    @property
    def log_chance(self) -> float:
        """Of the known animals' classes, if class has nothing to do with capture and all shares are equally likely."""
        counts = self.possible[:, self.possible.sum(axis=0) == 1].sum(axis=1)
        return float(gammaln(len(self)) + gammaln(counts + 1).sum() - gammaln(len(self) + counts.sum()))

    @property
    def partly_known(self) -> bytes:
        """What `log_chance` leaves out: the animals of which only some traits are known."""
        choices = self.possible.sum(axis=0)
        return self.possible[:, (choices > 1) & (choices < len(self))].tobytes()

    @property
    def names(self) -> list[str]:
        return [" / ".join(labels) for labels in zip(*map(as_labels, self.traits.values()), strict=True)] or ["all"]


def find_classes(trapping: Trapping, detection: Formula, movement: Formula) -> Classes:
    for formula in (detection, movement):
        with formula.blamed():
            for name in formula.names:
                if formula is movement and name in (CAUGHT_BEFORE, OCCASION):
                    raise InputError("σ can depend only on a lasting trait of the animals, such as sex")
                if not same_name(name, trapping.log.names) and not (
                    formula is detection and _is_of_traps(trapping, name)
                ):
                    others = [CAUGHT_BEFORE, OCCASION, *trapping.traps.names] if formula is detection else []
                    known = dict.fromkeys([*others, *trapping.log.names])
                    raise InputError(f"it cannot use {quoted(name)}. It can use {listed(known)}")
    names = [name for name in detection.names if not _is_of_traps(trapping, name)]
    traits = {name: trapping.trait(name) for name in dict.fromkeys([*names, *movement.names])}
    if not traits:
        return Classes({}, np.ones((1, len(trapping.animal_ids)), dtype=bool))
    known = pd.DataFrame(traits).dropna().drop_duplicates().sort_values(list(traits))
    if not 1 < len(known) <= _MOST_CLASSES:
        raise InputError(
            f"By {listed(traits)} the animals fall into {plural(len(known), 'class', 'classes')}, and a formula needs "
            f"from 2 to {_MOST_CLASSES}, because each class's share of the unseen animals must be learnt. Use a trait "
            "with a few values, such as sex or an age class."
        )
    values = {name: known[name].to_numpy(traits[name].dtype) for name in traits}
    possible = np.all([(values[name][:, None] == own) | is_missing(own) for name, own in traits.items()], axis=0)
    if not possible.any(axis=0).all():
        animal = trapping.animal_ids[possible.any(axis=0).argmin()]
        raise InputError(f"Animal {quoted(animal)} lacks one of {listed(traits)} and is like no other. Fill it in.")
    return Classes(values, possible)


def movement_predictor(formula: Formula, classes: Classes, level: float) -> Predictor:
    """It has a row for each class."""
    columns = {name: classes.traits[name] for name in formula.names}
    everywhere = np.ones(len(classes), dtype=bool)
    return build_predictor(SCALE, formula, columns, lambda row, _: f"class {classes.names[row]}", everywhere, level)


def detection_predictor(
    formula: Formula, trapping: Trapping, classes: Classes, level: float
) -> tuple[Predictor, Array]:
    """The predictor, and its row for each of classes × (before, after first capture) × occasions × traps."""
    whole = (len(classes), 2, *trapping.usage.shape)
    arrays = {name: _laid_out(name, trapping, classes) for name in formula.names}
    shape = np.broadcast_shapes((1, 1, 1, 1), *(each.shape for each in arrays.values()))
    columns = {name: np.broadcast_to(each, shape).ravel() for name, each in arrays.items()}
    rows = np.broadcast_to(np.arange(np.prod(shape)).reshape(shape), whole)

    met = np.broadcast_to(trapping.usage > 0, whole).copy()
    met[:, 1, 0] = False  # no animal has been caught before the first occasion
    observed = np.bincount(rows[met], minlength=rows.max() + 1) > 0

    def place(row: int, name: str) -> str:
        return f"trap {quoted(trapping.trap_ids[np.unravel_index(row, shape)[3]])}"

    return build_predictor(HAZARD, formula, columns, place, observed, level), rows


def distinct_rows(predictor: Predictor) -> tuple[Array, Array]:
    """One of each set of rows that always have the same value, and each row's position among those."""
    keys = pd.DataFrame(np.column_stack([predictor.design.round(10), *(each.codes for each in predictor.factors)]))
    codes = keys.groupby(list(keys), sort=False).ngroup().to_numpy() if predictor.columns else np.zeros(len(keys), int)
    if predictor.parameter is HAZARD and codes.max() >= _MOST_RATES:
        with predictor.formula.blamed():
            raise InputError(
                f"it gives {codes.max() + 1:,} different rates of capture, above the limit of {_MOST_RATES:,}. Use "
                "longer occasions, or leave out what varies between traps or between occasions"
            )
    return np.unique(codes, return_index=True)[1], codes


def _is_of_traps(trapping: Trapping, name: str) -> bool:
    return name in (CAUGHT_BEFORE, OCCASION) or trapping.is_trap_covariate(name)


def _laid_out(name: str, trapping: Trapping, classes: Classes) -> Array:
    """A covariate on the axes of classes, earlier capture, occasions and traps."""
    if name == CAUGHT_BEFORE:
        return np.arange(2.0).reshape(1, 2, 1, 1)
    if name == OCCASION:
        return np.arange(1.0, len(trapping.usage) + 1).reshape(1, 1, -1, 1)
    if trapping.is_trap_covariate(name):
        return np.atleast_2d(trapping.trap_covariate(name))[None, None]
    return classes.traits[name].reshape(-1, 1, 1, 1)
