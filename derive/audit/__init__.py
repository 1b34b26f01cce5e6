"""Checking printed figures against the numbers that they were computed from, allowing for rounding."""

from derive.audit.figure import Figure
from derive.audit.findings import Finding, audit

__all__ = ["Figure", "Finding", "audit"]
