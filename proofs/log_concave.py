"""Links with a log-concave derivative.

f is any inverse link, b a random intercept of any law, q = f(η + b) and ψ = f'∘f⁻¹.
That f' is strictly log-concave means that r = f''/f' falls strictly.
"""

from derive.proofs.any_link import link_ratios, mean_is_a_probability, risk_varies
from derive.proofs.notation import b, eta, f, r, s, slope, t, x, y
from sympy import Eq, Expr, Implies

from derive.proof import E, ForAll, Phi, Theorem, Varies, expit, gompertz, instance, jensen, positivity

q = f(eta + b)
log_concave = ForAll((x, y), Implies(x < y, r(f, x) > r(f, y)))


def psi(risk: Expr) -> Expr:
    return f(f.inverse(risk), 1)


slope_is_a_jensen_ratio = Theorem(
    "slope_is_a_jensen_ratio",
    about="Under every link, g' = E ψ(q) / ψ(E q), which is positive.",
    claim=[Eq(slope(f, b), E(psi(q)) / psi(E(q))), slope(f, b) > 0],
    steps=[mean_is_a_probability, positivity(psi(q) > 0)],
)

log_concave_links_attenuate = Theorem(
    "log_concave_links_attenuate",
    about="If f' is strictly log-concave, then ψ is strictly concave, and 0 < g' < 1.",
    assume=[log_concave, Varies(b)],
    claim=[slope(f, b) > 0, slope(f, b) < 1],
    steps=[
        slope_is_a_jensen_ratio,
        risk_varies,
        instance(log_concave, {x: f.inverse(s), y: f.inverse(t)}),
        jensen(psi(t), t, s, q, low=0, high=1),
    ],
)

attenuates = {
    name: Theorem(
        f"{name}_attenuates",
        about=f"The {name} link is one of these.",
        assume=[Varies(b)],
        claim=[slope(link, b) > 0, slope(link, b) < 1],
        steps=[link_ratios.at({eta: x}), link_ratios.at({eta: y}), log_concave_links_attenuate.at({f: link})],
    )
    for name, link in {"logit": expit, "probit": Phi, "cloglog": gompertz}.items()
}
