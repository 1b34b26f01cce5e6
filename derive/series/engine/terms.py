"""The exact terms of one truncated series."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from derive.model.laws import Law
from derive.model.links import Link, limit
from derive.series.engine.recurrence import Expansion, Term, expansion
from derive.series.engine.ring import Ring
from derive.symbols import eta, p
from numeric.errors import InputError


@dataclass(frozen=True)
class Terms:
    """The series is `start` + `factor` * (the sum of `terms`).

    Beside "m", "g" and "slope", `quantity` may be "dg/dv", which random slopes need.
    """

    quantity: str
    order: int
    link: Link
    law: Law

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the question alone: FLINT's rings cannot be pickled."""
        return Terms, (self.quantity, self.order, self.link, self.law)

    @property
    def description(self) -> str:
        return f"{self.quantity} through v^{self.order}, link {self.link.label}, law {self.law.label}"

    @property
    def cautions(self) -> list[str]:
        """What a reader of the printed or exported series could not guess."""
        law: Any = self.law.source
        notes = []
        if self.link.diverges and self.law.label == "normal":
            notes.append("The full series diverges for every v > 0: a higher order is not always better.")
        if law is None:
            notes.append(
                "mu_j is the standardised moment E (b/sigma)^j: mu_3 is the skewness, mu_4 the kurtosis."
            )
        elif law.own_sd is not None:
            notes.append(f"The law is scaled to variance v. As given, it has v = {float(law.variance)!r}.")
            if law.mean:
                notes.append(f"It is also centred: for the law as given, add {float(law.mean)!r} to eta.")
        return notes

    @cached_property
    def expansion(self) -> Expansion:
        return expansion(self.link, self.law, self.order)

    @property
    def ring(self) -> Ring:
        return self.expansion.ring

    @property
    def start(self) -> sympy.Expr:
        return {"m": self.link.inverse, "g": eta, "slope": sympy.S.One}.get(self.quantity, sympy.S.Zero)

    @property
    def factor(self) -> sympy.Expr:
        return self.link.derivative if self.quantity == "m" else sympy.S.One

    def term(self, power: int) -> Term:
        if self.quantity != "dg/dv":
            return self.expansion.term(self.quantity, power)
        term = self.expansion.term("g", power)
        return Term(power - 2, term.numerator * power / 2, term.weight)

    @cached_property
    def terms(self) -> list[Term]:
        # The law has mean 0, so there is no term in sigma itself.
        return [self.term(power) for power in self.expansion.powers if power > 1]

    @cached_property
    def values(self) -> list[sympy.Expr]:
        """What each variable of the ring stands for, in eta and constants."""
        return [
            self.law.constant(value) if value in self._law_symbols else value for value in self.ring.values
        ]

    @property
    def values_in_p(self) -> list[sympy.Expr]:
        """The same, with p left as it is."""
        return [
            p if symbol == p else value for symbol, value in zip(self.ring.symbols, self.values, strict=True)
        ]

    @property
    def _law_symbols(self) -> set[sympy.Symbol]:
        return set(self.ring.symbols) - set(self.ring.link.values)

    def require_mean(self) -> None:
        """Refuse a link that outgrows the tails of Student's t: its formal series would stand for nothing."""
        source = self.law.source
        if source is None or source.name != "t" or self.link.bounded:
            return
        weighed = self.link.inverse / (1 + eta**2) ** sympy.Rational(source.parameters["df"] / 2)
        ends = [limit(weighed, end) for end in (-sympy.oo, sympy.oo)]
        if any(end.is_extended_nonzero for end in ends):
            raise InputError(
                f"The marginal mean is infinite under link {self.link.label} and law {self.law.label}: "
                "f grows faster than the tails of Student's t fall."
            )

    def require_numbers(self) -> None:
        symbols = sympy.Tuple(self.link.inverse, *self.values).free_symbols - {eta}
        if symbols:
            names = ", ".join(sorted(map(str, symbols)))
            raise InputError(
                f"The series holds symbols without a value ({names}), so it cannot be evaluated."
            )
