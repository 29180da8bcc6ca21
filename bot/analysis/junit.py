"""Reads the tests of a JUnit XML report."""

from xml.etree.ElementTree import Element, ParseError, fromstring

from bot.analysis import proof
from bot.analysis.proof import CaseOutcome, ReportedTest

_MESSAGE_CHARACTERS = 200


def cases(report: bytes | None) -> list[ReportedTest]:
    """Return every test, or none if it is no XML. Runners nest suites differently, and agree only on `testcase`."""
    try:
        return [_case(element) for element in fromstring(report or b"").iter("testcase")]
    except ParseError:
        return []


def _case(element: Element) -> ReportedTest:
    fault = next((child for child in element if child.tag in ("failure", "error")), None)
    outcome: CaseOutcome = "passed" if element.find("skipped") is None else "skipped"
    said = ""
    if fault is not None:
        said = f"{fault.get('type', '')} {fault.get('message', '')}"
        outcome = proof.failure_kind(said, fault.text or "", is_error=fault.tag == "error")
    group, name = element.get("classname", ""), element.get("name", "")
    return ReportedTest(group=group, name=name, outcome=outcome, message=said.strip()[:_MESSAGE_CHARACTERS])
