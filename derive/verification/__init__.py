"""The whole chain, checked: series, generated functions, quadrature and properties."""

from derive.verification.chain import verify
from derive.verification.report import Check, Report

__all__ = ["Check", "Report", "verify"]
