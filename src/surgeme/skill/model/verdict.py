"""Whether a model has earned the right to judge anyone."""

from typing import Literal, NamedTuple

from surgeme.core.words import counted


class Verdict(NamedTuple):
    status: Literal["validated", "provisional", "declined"]
    reason: str | None = None

    @property
    def usable(self) -> bool:
        return self.status != "declined"


def decide(
    model: str, figures: str, p: float, least_p: float, useful: bool, surgeons: int, alpha: float
) -> Verdict:
    """`least_p` is the best that the design allows; `useful`, that a blind guess does worse."""
    who = counted(surgeons, "surgeon")
    if useful and p <= alpha + 1e-9:
        return Verdict("validated")
    if useful and alpha < least_p and p <= least_p + 1e-9:
        return Verdict(
            "provisional",
            f"The {model} is provisional: its model did as well as {who} allow ({figures}), but "
            f"with so few no result can reach p ≤ {alpha:g} (the least is {least_p:.2f}).",
        )
    rival = "chance" if p > alpha else "a guess that ignores the recording"
    return Verdict(
        "declined",
        f"No {model} is given: on surgeons that it had not seen, the model did not beat {rival} "
        f"({figures}; p = {p:.2g}; {who}).",
    )
