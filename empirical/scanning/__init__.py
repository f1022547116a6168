"""Scanning documents with a fitted model: which are odd, where, and why."""

from onps.empirical.scanning.changes import Change
from onps.empirical.scanning.findings import Finding
from onps.empirical.scanning.scanner import Report, Scan, scan

__all__ = ["Change", "Finding", "Report", "Scan", "scan"]
