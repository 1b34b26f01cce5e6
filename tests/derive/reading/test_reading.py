"""Spellings are compared with Python's own arithmetic, which shares nothing with the parser."""

import math
from statistics import NormalDist

import mpmath
import numpy as np
import pytest
from flint import arb
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import special, stats

from derive.algebra.balls import Balls
from derive.algebra.functions import X as ARGUMENT
from derive.algebra.functions import derivative
from derive.algebra.terms import call
from derive.algebra.variables import ETA, SIGMA
from derive.quantity.definition import read_formula, resolve_quantity
from derive.quantity.names import written_out
from derive.reading.printer import show
from derive.reading.vocabulary import ARGUMENT_COUNTS, FUNCTIONS
from numeric.balls import precision
from numeric.errors import InputError

X, S = 0.7, 0.6
V, P = S * S, 1 / (1 + math.exp(-X))
U = P * (1 - P)
NORMAL = NormalDist()


class Logit(Balls):
    def f(self, x, order):
        term = call("expit", ARGUMENT)
        for _ in range(int(float(order))):
            term = derivative(term, ARGUMENT)
        return self.at({ARGUMENT: x})(term)


def read(text, where=None):
    return read_formula(text, where)


def evaluated(tree):
    with precision(128):
        return float(Logit({ETA: arb(X), SIGMA: arb(S)})(written_out(tree)))


def value(text, where=None):
    return evaluated(read(text, where).tree)


SPELLINGS = {
    P * V: [r"p~v \times 1", r"p~\sigma^2"],
    X + V * (1 - 2 * P) / 2: [
        "eta + v*(1-2*p)/2",
        "eta + (var/2)(1 - 2p)",
        "η + ½σ²(1 − 2p)",
        "𝜂 + 𝜎² · (1 – 2𝑝) ÷ 2",
        "eta + .5 sd**2 (1 - 2 expit(eta))",
        "eta + 5e-1*sigma2*(1-2*invlogit(eta))",
        "eta - sd_b^2/2*tanh(eta/2)",
        r"$\eta+\frac v2(1-2p)$",
        r"\[ \eta_{ij} + \dfrac{\sigma^2_b}{2}\,\bigl[1 - 2 p(\eta)\bigr]. \]",
        r"g(\eta;\sigma^2) \approx \eta + {\hat\sigma_u^{2} \over 2}\cdot\left\{1-2f(\eta)\right\} + \cdots",
        r"g(\eta) = \operatorname{logit} m(\eta) \simeq \eta-\tfrac12\sigma_{\text{b}}^2\tanh\frac\eta2",
        r"\begin{aligned} g &= \eta \\ &\quad + \frac{\mathrm{Var}(b)}{2}(1-2p) \end{aligned}",
        r"\eta + \frac{v f''(\eta)}{2 f^{\prime}(\eta)} + \mathcal{O}(v^2)",
        "marginal <- eta + 0.5 * sigma.b^2 * (1 - 2L * stats::plogis(eta))",
        "half <- 0.5  # a constant\r\nt = 1 - 2*p; out <- eta +\n  half*v*t",
        "half = v/2  # continued\neta + \\\n  half*(1 - 2*p)",
        r"g(\eta) ~ \eta + v(1 - 2p)/2",
        "eta + t (v/2), where t = 1 - 2q, q = p",
        "η + 0·5 σ2(1 − 2p)",
        "generate double g = `eta' + sigma_u^2* ///\n (1 - 2*invlogit(eta))/2 // Zeger et al.",
        "half = v/2\nreturn(eta + half*(1 - 2*gtools::inv.logit(eta)))",
        "q <- p; p <- 1 - 2*q; eta <- eta + sd.re^2*p/2; eta",
        r"\[ \boxed{\log\frac{m(\eta)}{1-m(\eta)} = \boldsymbol{\eta} + \sigma_{u0}^2(1/2 - p)} \]",
        r"\begin{align}\label{g} \mathrm{logit}\{P(Y=1|x)\} = \eta + \mathrm{Var}(u_i)(.5-p) \end{align}",
        "d$g[i] <- d$eta_hat[i] + std^2*(0.5 - p[:, None])",
    ],
    1 - V * U: [
        "1 - vp(1-p)",
        "g′(η) ≈ 1 − σ²f′(η)",
        r"\frac{dg}{d\eta} = 1 - \frac{ve^\eta}{(1+\mathrm{e}^{\eta})^2}",
        r"1 - \frac{v}{4}\operatorname{sech}^2(\eta/2)",
        "1 - v*dlogis(eta)",
        r"1 + v\{-p(\eta_i) + p(\eta_i)^2\}",
        r"-v~p~\left(1-p\right) + 1",
        "1 - v.*p.^1.*(1-p)",
        "1 - v e^η/(1+e^η)²",
    ],
    NORMAL.cdf(X / math.sqrt(1 + V)): [
        "scipy.stats.norm.cdf(eta / np.sqrt(1 + np.square(sd)))",
        "norm.cdf(eta, scale=np.power(1 + v, 0.5))",
        "pnorm(0, mean = eta, sd = sqrt(1 + v), lower.tail = FALSE)",
        "normal(eta/sqrt(1+v))",
        "exp(pnorm(0, eta, sqrt(1 + v), lower=F, log.p=T))",
        "stats.norm.sf(-eta/np.hypot(1, sd))",
        "np.exp(log_ndtr(np.clip(eta, -5, 5)/np.sqrt(1 + v)))",
        r"\int \Phi(\eta+b)\phi(b)\,db = \Phi\{\eta(1+v)^{-1/2}\}",
        "Φ(η/√(1+σ²))",
        r"m(x) = \mathbb{E}\,\Phi(\eta+b) = \varPhi(\eta/\sqrt{1+v})",
        r"E[Y] = \Phi\{\eta(1+v)^{-\frac12}\}",
        "(1 + Erf[eta/Sqrt[2 + 2 v]])/2",
    ],
    P: [
        "logit⁻¹(η)",
        "logit−1(η)",
        r"\text{logit}^{-1}\eta",
        "boot::inv.logit(eta)",
        "scipy.special.expit(eta)",
        "exp(-np.logaddexp(0, -eta))",
        "exp(log_expit(eta))",
    ],
    16 * math.sqrt(3) / (15 * math.pi): [
        r"16\sqrt3/(15\pi)",
        "16√3/(15π)",
        "16*3^.5/15/_pi",
        "16*sqrt(3)/15/c(pi)",
        "=16*SQRT(3)/15/PI()",
    ],
    -(V**2): ["-v^2", "-v**2", "-v²", "0 - +v v"],
    2**9: ["2^3^2", "2**3**2"],
    1.5e-3: [r"1.5\times10^{-3}", "1.5E-3", "1.5×10⁻³", "1.5*10^-3"],
    math.tanh(X) ** 2: [r"\tanh^2\eta", "tanh²(η)", "tanh(eta)^2", r"\tanh^{2}{\left(\eta \right)}"],
    math.exp(-X) * V: [r"\exp\{-|\eta|\}v", r"e^{-\left|\eta\right|}v", "math.exp(-abs(eta))*v"],
    V**2 * U * (1 - 2 * P) * (1 - 12 * U) / 24: [
        r"\frac{\sigma^4}{4!}f^{(4)}(\eta)",
        "v²f⁽⁴⁾(η)/factorial(4)",
        r"v^2 f^{(iv)}(\eta)/24",
    ],
    math.log10(V): [r"\log_{10} v", "log10(v)", "log(v, base=10)", "ln(v)/ln(10)"],
    V ** (1 / 3): [r"\sqrt[3]{v}", "v^(1/3)", "pow(v, 1/3)"],
}


@pytest.mark.parametrize(("text", "expected"), [(t, x) for x, texts in SPELLINGS.items() for t in texts])
def test_spellings(text, expected):
    assert value(text) == pytest.approx(expected, rel=1e-14, abs=0)
    assert value(show(read(text).tree)) == pytest.approx(expected, rel=1e-14, abs=0)


# The functions that math and NumPy do not have under the same name.
KNOWN = {
    "expit": special.expit, "f": special.expit, "log_expit": special.log_expit, "logit": special.logit,
    "softplus": lambda x: np.logaddexp(0, x), "dlogis": stats.logistic.pdf, "Phi": special.ndtr,
    "log_ndtr": special.log_ndtr, "norm_sf": stats.norm.sf, "phi": stats.norm.pdf, "probit": special.ndtri,
    "cloglog": stats.gumbel_l.ppf, "invcloglog": stats.gumbel_l.cdf, "erfinv": special.erfinv,
    "coth": mpmath.coth, "sech": mpmath.sech, "csch": mpmath.csch, "factorial": mpmath.factorial,
    "zeta": special.zeta, "polygamma": special.polygamma, "psi": special.psi, "max": max, "min": min,
    "trigamma": lambda x: special.polygamma(1, x),
}  # fmt: skip


@pytest.mark.parametrize("spelling", FUNCTIONS)
def test_every_function_has_the_value_that_another_library_gives_it(spelling):
    name = FUNCTIONS[spelling]
    count = 2 if name == "zeta" else ARGUMENT_COUNTS.get(name, (1,))[0]
    arguments = [[0.375 + (name == "acosh")], [3, 0.375], [3, 0.25, 0.375]][count - 1]
    function = KNOWN.get(name) or getattr(math, name, None) or getattr(np, name)
    text = f"{spelling}({', '.join(map(str, arguments))})"
    assert value(text) == pytest.approx(float(function(*arguments)), rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("text", "where", "expected"),
    [
        ("mu/sqrt(1 + c^2 s2)", ["mu=eta, s2=v", "c=3/4"], X / math.sqrt(1 + 9 * V / 16)),
        (r"h(\mu) + \tau^2 + \tau", {"μ": "eta", "tau^2": "v", "h": "expit"}, P + V + S),
        (r"-\pi(x)^2", "pi=p, x=eta", -P * P),
        ("2a", {"a": "b + 1", "b": "eta"}, 2 * (X + 1)),
        ("v + p", {"v": "sigma", "p": "1 - p"}, S + 1 - P),
        (r"\sigma_b^2 + \sigma_e^2", {r"\sigma_e": "2"}, V + 4),
        (r"\phi\eta", {"phi": 0.25}, X / 4),
    ],
)
def test_where(text, where, expected):
    assert value(text, where) == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize("where", ["mu", "2=eta", "a=b,b=a", ["a=1", "a=2"], "a=nothing"])
def test_bad_definitions(where):
    with pytest.raises(InputError):
        value("eta", where)


@pytest.mark.parametrize(
    ("text", "remainder"),
    [
        ("1", None),
        ("1+O(v^2) as v -> 0", (4, False, "sd=0")),
        (r"1+O_p(\sigma_b^3), \quad \sigma_b \to 0", (3, False, "sd=0")),
        ("1+o(σ²)", (2, True, "sd=0")),
        ("1+...+O(v^{5/4})", (2.5, False, "sd=0")),
        ("1+O(1)", (0, False, None)),
        ("1+O(v sigma/8)", (3, False, "sd=0")),
        ("1+O(v^1000)", (2000, False, "sd=0")),
        ("1+O(exp(eta)^300)", (300, False, "eta=-inf")),
        ("1+O(v^-2)", (4, False, "sd=inf")),
        (r"1+o(\sigma^{-3}), \quad \sigma \to \infty", (3, True, "sd=inf")),
        ("1+O(1/sqrt(v))", (1, False, "sd=inf")),
        (r"1+O(e^{2\eta})", (2, False, "eta=-inf")),
        ("1+O(exp(-3*eta/2)) as eta -> inf", (1.5, False, "eta=inf")),
    ],
)
def test_remainder(text, remainder):
    assert read(text).remainder == remainder


@pytest.mark.parametrize(
    ("text", "culprit", "message"),
    [
        ("1/2v", "v", "Ambiguous"),
        ("eta + v/2 (1-2p)", "(1-2p)", "Ambiguous"),
        (r"\tanh \eta/2", "2", "Ambiguous"),
        (r"\log 2v", "v", "Ambiguous"),
        ("√2π", "π", "Ambiguous"),
        ("e^2v", "v", "Ambiguous"),
        ("e^-v/2", "2", "Ambiguous"),
        (r"\eta^10", "10", "Ambiguous"),
        (r"\sqrt15", "15", "Ambiguous"),
        (r"\sigma\left(\eta/2\right)", r"(\eta/2\right)", "Ambiguous"),
        ("p(eta+v)", "(eta+v)", "Ambiguous"),
        ("1½", "½", "Ambiguous"),
        ("η/1·702", "702", "decimal point"),
        ("eta (1+v)^-1/2", "2", "exponent"),
        ("η/√1+σ²", "σ²", "inside the function"),
        (r"\eta + v \qquad (3)", "(3)", "equation number"),
        (r"v\pi(1-\pi)", r"-\pi", "probability"),
        (r"\pi(\eta)", r"(\eta)", "function"),
        ("normalden(eta, sd)", "normalden(eta, sd)", "one argument"),
        (r"\Phi(\eta; 0, 1+v)", r"\Phi(\eta; 0, 1+v)", "one argument"),
        (r"\eta/\sqrt{\sigma^2+\sigma_b^2}", r"\sigma_b", "differ"),
        ("var_u + sd_e^2", "sd_e", "differ"),
        (r"\log m = \eta", r"\log m ", "link to check is logit"),
        (r"\sum_{k=0}^3 v^k", r"\sum_{k=0}", "Write out"),
        ("sd[1]^2", "[1]^2", "index"),
        ("1/(1+e−η)", "e", "exponent lost"),
        (r"\sigma^2_bf(\eta)", "_bf", "subscript in braces"),
        ("var(p)", "(p)", "function"),
        (r"p - \\ - v", "-", "repeated"),
        ("Log[2, v]", "Log[2, v]", "base first"),
        (r"g^{-1}(\eta)", "g", "inverse link"),
        (r"\lambda v", r"\lambda", "Unknown name"),
        (r"-\sigma(\eta)^2", r"(\eta)^2", "function"),
        (r"p(\eta_0) - p", r"(\eta_0)", "function"),
        (r"\sigma^{-1}(p)", "(p)", "function"),
        ("k(σ²) η, k = 1/sqrt(1 + v)", "(σ²)", "function"),
        ("v // 2", "/", "Unexpected"),
        ("σ4", "4", "operator is missing"),
        ("1 000", "000", "operator is missing"),
        ("eta + etta", "etta", "Did you mean eta"),
        (r"\gamma(1-p)", r"\gamma", "Unknown name"),
        ("eta_sq", "eta_sq", "Unknown name"),
        (r"\eta_0 - \eta_i", r"\eta_i", "differ"),
        ("0,5*v", ",", "decimal point"),
        ("eta @ v", "@", "Unexpected"),
        ("(eta + v]", "]", "does not match"),
        ("exp(eta", "(", "never closed"),
        ("eta)", ")", "closes nothing"),
        ("g(eta) - eta = v", "g(eta) - eta ", "left side"),
        ("c = 0.588, g = eta", " ", "not used"),
        ("v %% 2", "%", "Unexpected"),
        ("m(eta) = p", "m(eta) ", "quantity to check is g"),
        ("m(eta, 2v)", "m(eta, 2v)", "same spread"),
        ("exp(eta, v)", "exp(eta, v)", "takes 1 argument"),
        ("eta + O(eta)", "(eta)", "power of v"),
        ("eta + O(v exp(eta))", "(v exp(eta))", "power of v"),
        ("eta + O(v + v^2)", "(v + v^2)", "power of v"),
        ("eta + O(0)", "(0)", "power of v"),
        ("eta + O(p)", "(p)", "power of v"),
        ("(1 + O(v))", "O", "last term"),
        ("1 + ... + v", "...", "Write out"),
        ("v/(1-1)", "(1-1)", "zero"),
        ("sqrt(-1)", "sqrt(-1)", "not a real number"),
        ("lambda x: x", "lambda", "program code"),
        ("eta.__class__", ".", "Unexpected"),
        ("9^9^9^9", "9^9", "Powers"),
        ("(v^999)^999", "999", "Powers"),
        ("exp(exp(exp(9)))", "exp(exp(9))", "not a real number"),
        ("1e999999999", "1e999999999", "digits"),
    ],
)
def test_a_caret_marks_the_fault(text, culprit, message):
    with pytest.raises(InputError, match=message) as caught:
        read_formula(text, None, resolve_quantity("g"), "logit")
    _, line, carets = str(caught.value).split("\n")
    assert line[carets.index("^") : len(carets)] == culprit


@pytest.mark.parametrize(
    "text",
    [
        "",
        "(" * 5000 + "v" + ")" * 5000,
        "-" * 5000 + "v",
        "v^" * 3000 + "v",
        r"\sqrt" * 3000 + " v",
        "v+" * 10**7 + "v",
        "x=1;" * 10**4 + "v",
        "+".join(f"exp({k}v)" for k in range(600)),
        "a20, a0 = v" + "".join(f", a{k + 1} = a{k}*a{k}" for k in range(20)),
    ],
    ids=len,
)
def test_limits(text):
    with pytest.raises(InputError):
        read(text)


def combine(children):
    """Each draw is a value with its plain, Unicode and LaTeX spellings."""

    def build(function, *templates):
        def apply(*parts):
            try:
                number = function(*(part[0] for part in parts))
            except (ArithmeticError, ValueError):
                number = math.nan
            assume(abs(number) < 1e6 and (number == 0 or abs(number) > 1e-6))
            return number, *(t.format(*(part[i] for part in parts)) for i, t in enumerate(templates, 1))

        return st.builds(apply, *[children] * templates[0].count("{"))

    return st.one_of(
        build(lambda a, b: a + b, "{} + {}", "{}+{}", "{} + {}"),
        build(lambda a, b: a - b, "{} - ({})", "{} − [{}]", r"{} - \{{{}\}}"),
        build(lambda a, b: a * b, "({})*({})", "({})({})", r"\left({}\right)\cdot\bigl[{}\bigr]"),
        build(lambda a, b: a / (2 + b * b), "({})/(2+({})**2)", "({})÷(2+({})²)", r"\frac{{{}}}{{2+({})^2}}"),
        build(lambda a: -(a**3), "-({})^3", "−({})³", "-({})^{{3}}"),
        build(math.exp, "np.exp({})", "e^({})", "e^{{{}}}"),
        build(lambda a: math.sqrt(1 + abs(a)), "sqrt(1+abs({}))", "√(1+|{}|)", r"\sqrt{{1+\left|{}\right|}}"),
        build(lambda a: 1 / (1 + math.exp(-a)), "plogis({})", "logit⁻¹({})", r"\operatorname{{expit}}({})"),
    )


LEAVES = st.sampled_from(
    [
        (X, "eta", "η", r"\eta"),
        (V, "v", "σ²", r"\sigma_b^2"),
        (P, "p", "p", r"f(\eta)"),
        (0.25, "0.25", "¼", r"\tfrac14"),
        (3.0, "3", "3.", "3"),
        (math.pi, "pi", "π", r"\pi"),
    ]
)


@settings(max_examples=120)
@given(st.recursive(LEAVES, combine, max_leaves=8))
def test_round_trip(drawn):
    expected, *spellings = drawn
    for text in spellings:
        again = read(echo := show(tree := read(text).tree)).tree
        assert [evaluated(tree), evaluated(again)] == pytest.approx([expected] * 2, rel=1e-8, abs=1e-8)
        assert show(again) == echo


FRAGMENTS = r"""eta v p σ e 2 .5 10 + - * / ^ ( ) { } [ ] | , = ! ' _ _b ² ⁻¹ ½ √ ... O f m exp log pnorm sd=
\frac \sqrt \left \over \tanh \\ where u"""


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*FRAGMENTS.split(), " "]), max_size=8).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        echo = show(read(text).tree)
    except InputError:
        return
    assert show(read(echo).tree) == echo
