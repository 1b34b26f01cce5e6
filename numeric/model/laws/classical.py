"""The normal, uniform, logistic and Laplace laws, each of variance 1."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.model.laws.law import Decay, Density, infinite_mean
from numeric.model.laws.remainders import log_sinhc

ROOT_THREE = math.sqrt(3)
_LOGISTIC_RATE = math.pi / ROOT_THREE


class Gaussian(Density):
    name = "normal"
    caution = 1

    def log_density(self, z: FloatArray, sd: FloatArray) -> FloatArray:
        return -0.5 * z * z - math.log(2 * math.pi) / 2

    def mp_density(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        return lambda z: mp.exp(-z * z / 2)

    def reach(self, depth: FloatArray, sd: FloatArray, side: int) -> FloatArray:
        return np.sqrt(2 * depth)

    def decay(self, sd: FloatArray, side: int) -> Decay:
        return Decay(2, 1 / sd)

    def log_mean_exp(self, sd: FloatArray) -> FloatArray:
        return sd * sd / 2

    def mp_log_mean_exp(self, mp: Any, sd: Any) -> Any:
        return sd * sd / 2


NORMAL = Gaussian()


class Uniform(Density):
    name = "uniform"
    caution = 1
    bounded = True

    def log_density(self, z: FloatArray, sd: FloatArray) -> FloatArray:
        return np.full(z.shape, -math.log(2 * ROOT_THREE))

    def mp_density(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        return lambda z: mp.one

    def reach(self, depth: FloatArray, sd: FloatArray, side: int) -> FloatArray:
        return np.full(depth.shape, ROOT_THREE)

    def decay(self, sd: FloatArray, side: int) -> Decay:
        return Decay(np.inf)

    def log_mean_exp(self, sd: FloatArray) -> FloatArray:
        end = ROOT_THREE * sd
        return np.where(end < 2, log_sinhc(end * end), end + np.log(-np.expm1(-2 * end) / (2 * end)))

    def mp_log_mean_exp(self, mp: Any, sd: Any) -> Any:
        end = mp.sqrt(3) * sd
        return mp.log(mp.sinh(end) / end)


class Logistic(Density):
    name = "logistic"
    caution = 1
    exponential_beyond = 40 / _LOGISTIC_RATE

    def log_density(self, z: FloatArray, sd: FloatArray) -> FloatArray:
        exponent = -_LOGISTIC_RATE * np.abs(z)
        return exponent - 2 * np.log(1 + np.exp(exponent)) + math.log(_LOGISTIC_RATE)

    def mp_density(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        rate = mp.pi / mp.sqrt(3)
        return lambda z: 1 / (1 + mp.cosh(rate * z))

    def reach(self, depth: FloatArray, sd: FloatArray, side: int) -> FloatArray:
        return depth / _LOGISTIC_RATE

    def decay(self, sd: FloatArray, side: int) -> Decay:
        return Decay(1, _LOGISTIC_RATE / sd)

    def core(self, sd: Any) -> Any:
        return 2

    def require_exponential_mean(self, variance: Any) -> None:
        if variance >= math.pi**2 / 3:
            raise infinite_mean(self, f"E exp(b) exists only for sd below π/√3 = {_LOGISTIC_RATE:.4f}")

    def log_mean_exp(self, sd: FloatArray) -> FloatArray:
        angle = ROOT_THREE * sd
        # Next to the pole, π - angle needs the digits of π/√3 that a double leaves out.
        rest = ROOT_THREE * (_LOGISTIC_RATE - sd + 1.372758647784072e-17)
        return np.where(angle < 2, -log_sinhc(-angle * angle), np.log(angle / np.sin(rest)))

    def mp_log_mean_exp(self, mp: Any, sd: Any) -> Any:
        return -mp.log(mp.sinc(mp.sqrt(3) * sd))


class Laplace(Density):
    name = "laplace"
    caution = 1
    exponential_beyond = 0.0

    def log_density(self, z: FloatArray, sd: FloatArray) -> FloatArray:
        return -math.sqrt(2) * np.abs(z) - math.log(2) / 2

    def mp_density(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        rate = mp.sqrt(2)
        return lambda z: mp.exp(-rate * abs(z))

    def reach(self, depth: FloatArray, sd: FloatArray, side: int) -> FloatArray:
        return depth / math.sqrt(2)

    def decay(self, sd: FloatArray, side: int) -> Decay:
        return Decay(1, math.sqrt(2) / sd)

    def require_exponential_mean(self, variance: Any) -> None:
        if variance >= 2:
            raise infinite_mean(self, "E exp(b) exists only for a variance below 2")

    def log_mean_exp(self, sd: FloatArray) -> FloatArray:
        # Next to the pole, √2 - sd needs the digits of √2 that a double leaves out.
        rest = (math.sqrt(2) - sd - 9.667293313452913e-17) * (math.sqrt(2) + sd) / 2
        return -np.where(sd < 1, np.log1p(-sd * sd / 2), np.log(rest))

    def mp_log_mean_exp(self, mp: Any, sd: Any) -> Any:
        return -mp.log(1 - sd * sd / 2)
