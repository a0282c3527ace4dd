"""Prints how many tests, failures, errors, skipped and flaky cases a stock parser finds in a JUnit file."""

import sys

from junitparser import Error, Failure, JUnitXml, Skipped
from junitparser.xunit2 import TestCase

report = JUnitXml.fromfile(sys.argv[1])
cases = [TestCase.fromelem(case) for suite in report for case in suite]
counts = [
    sum(isinstance(result, kind) for case in cases for result in case.result) for kind in (Failure, Error, Skipped)
]
assert [report.tests, report.failures, report.errors] == [len(cases), *counts[:2]], "its totals are not its cases'"
print(len(cases), *counts, sum(bool(case.flaky_errors()) for case in cases))
