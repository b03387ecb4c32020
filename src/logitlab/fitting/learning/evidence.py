"""What each member adds to a fitted model, by the normal approximation to its posterior."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.fitting.learning.members import Member
from logitlab.fitting.learning.rows import Residuals, Rows
from logitlab.logistic.posterior import inverse_root

# The evidence that a member needs to stay, given how many of its rivals are left.
Bar = Callable[[Member, int], float]
# Evidence is taken at the best of these multiples of a member's prior.
MULTIPLES = 4.0 ** np.arange(-3, 2)[:, None]
# With this much to spare, a member is safe whichever others go.
SAFE = 10.0
# What a curve pays to be smooth, rough, or spiky. In doubt it is rough, for the sake of its band.
ROUGHNESS = (1.0, 0.0, 3.0)
RESCALES = 2.0 ** np.arange(-2, 7)[:, None]


class Trial:
    """A fit's posterior, from which members are taken out without a pass over the rows."""

    def __init__(
        self,
        rows: Rows,
        places: Mapping[Member, Ints],
        theta: Floats,
        covariance: Floats,
        lines: Mapping[Member, Member],
        sums: Callable[[Member], Residuals],
        known: dict[Member, float],
    ) -> None:
        """`theta` and `covariance` are of the dense terms; `lines` has each curve's line; `sums`
        serves for levels that are kept as codes. Trials of one fit share the evidence that is
        `known` before any member is taken out."""
        self._rows, self._places, self._lines, self._sums = rows, places, lines, sums
        self.theta = theta
        # The covariance is the whole, less takenᵀ·taken for the members that are out.
        self._whole, self._taken, self._count = covariance, np.empty(covariance.shape), 0
        self._known = known

    def sweep(
        self, candidates: Sequence[Member], bar: Bar, shaped: Iterable[Member]
    ) -> dict[Member, float]:
        """Take out those below the `bar`, the weakest first. Gives each one's evidence without the
        ones before it. The curves and pairs in `shaped` keep their columns' lines and levels."""
        free = [member for member in candidates if not (member.is_wished or member.is_pooled)]
        gone, left, shaped = dict[Member, float](), len(candidates), list(shaped)
        for has_pieces in (True, False):
            needed = {
                at for other in shaped if other not in gone for at in other.proposal.variables
            }
            first_look = {
                member: round(self.evidence(member), 6)
                for member in free
                if member.has_pieces == has_pieces
                and not (
                    member.proposal.kind in ("line", "levels")
                    and member.proposal.variables[0] in needed
                )
            }
            for member in sorted(first_look, key=first_look.__getitem__):
                least = bar(member, left)
                if first_look[member] < least + SAFE and self.evidence(member) <= least:
                    gone[member], left = self.evidence(member), left - 1
                    self.take_out(member)
        return gone

    def take_out(self, member: Member) -> None:
        """Move the others to where they would be with the member's coefficients at 0."""
        if member.proposal.is_coded:
            return
        places = self._places[member]
        across = self._covariance(places, slice(None))
        whitening = np.array(list(map(inverse_root, across[:, :, places])))
        taken = whitening @ across
        self.theta = self.theta - np.vecmat(np.matvec(whitening, self.theta[:, places]), taken)
        self._taken[:, self._count : self._count + len(places)] = taken
        self._count, self._known = self._count + len(places), {}

    def _covariance(self, first: Ints, second: Ints | slice) -> Floats:
        covariance, taken = self._whole[:, first][..., second], self._taken[:, : self._count]
        if self._count:
            covariance = covariance - taken[..., first].swapaxes(1, 2) @ taken[..., second]
        return covariance

    def evidence(self, member: Member) -> float:
        """The log Bayes factor of the model with the member against the model without it."""
        if member not in self._known:
            sums = self._independent_terms(member)
            sums = Residuals(sums.pull / member.inflation**0.5, sums.bend)
            self._known[member] = float(self._rows.evidence(sums, MULTIPLES).sum(axis=-1).max())
        return self._known[member]

    def smoothest(self, curve: Member) -> Floats:
        """The fewest of a curve's weights that the rows are content with, at their best scale."""
        pull, information = self._likelihood(curve)
        pull, spectra = pull / curve.inflation**0.5, curve.proposal.spectra[:, curve.active]
        options = []
        for count in range(1, curve.components + 1):
            weights = curve.weights[:count]
            sums = _unrelated(pull, information, np.sqrt(weights @ spectra[:count]))
            evidence = self._rows.evidence(sums, RESCALES).sum(axis=-1)
            scale = 1.0 if count == curve.components else RESCALES[evidence.argmax()]
            options.append((round(evidence.max() - ROUGHNESS[count - 1], 6), weights * scale))
        return max(options, key=itemgetter(0))[1]

    def _independent_terms(self, member: Member) -> Residuals:
        deviation = np.sqrt(member.variances[member.active])
        if member.proposal.is_coded:
            sums = self._sums(member)
            pull = sums.pull + sums.bend * member.theta
            return Residuals(pull * deviation, sums.bend * deviation**2)
        return _unrelated(*self._likelihood(member), deviation)

    def _likelihood(self, member: Member) -> tuple[Floats, Floats]:
        """What the rows say of a member's terms, as a gradient at 0 and a Hessian. A curve gets no
        credit for what its line could do."""
        together = [self._lines[member], member] if member in self._lines else [member]
        places = np.concatenate([self._places[part] for part in together])
        prior = np.concatenate([1 / part.variances[part.active] for part in together])
        precision = np.linalg.inv(self._covariance(places, places))
        pull, information = np.matvec(precision, self.theta[:, places]), precision - np.diag(prior)
        if len(together) == 1:
            return pull, information
        lean = information[:, 1:, :1] / np.maximum(information[:, :1, :1], 1e-6)
        beyond_line = information[:, 1:, 1:] - lean @ information[:, :1, 1:]
        return pull[:, 1:] - lean[..., 0] * pull[:, :1], beyond_line


def _unrelated(pull: Floats, information: Floats, deviation: Floats) -> Residuals:
    """The gradient at 0 and the curvature, along unrelated ways with a prior variance of 1."""
    if len(deviation) == 1:
        return Residuals(pull * deviation, np.maximum(information[:, 0] * deviation**2, 0))
    bend, ways = np.linalg.eigh(information * deviation * deviation[:, None])
    return Residuals(np.vecmat(pull * deviation, ways), np.maximum(bend, 0))
