"""Reads the tests of a JUnit XML report."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from xml.etree.ElementTree import Element, ParseError, fromstring

from bot.analysis import proof
from bot.analysis.proof import CaseOutcome, ReportedTest
from bot.analysis.runners.report import case

# XML cannot hold the escape character. Runners write it anyway, spell it out, or drop it and leave the code behind.
_COLOUR = re.compile(rb"(?:\x1b|&?(?:amp)?#(?:x0{0,2}1[bB]|27);?|\\u001[bB])\[[0-9;]*[A-Za-z]")
_BARE_COLOUR = re.compile(r"\[[0-9]{1,2}(?:;[0-9]{1,3})*m(?![\]s])")  # not for names, such as `test_wait[5m-300]`
_FORBIDDEN = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0{0,2}1[bB]|27);")


def cases(report: bytes | None) -> list[ReportedTest]:
    """Return every test, or none if it is no XML. Runners nest suites differently, and agree only on `testcase`."""
    text = report or b""
    if not text.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        text = _FORBIDDEN.sub(b"", _COLOUR.sub(b"", text))
    try:
        return [_case(element) for element in fromstring(text).iter("testcase")]
    except (ParseError, LookupError, ValueError):  # the last two are for an encoding that it does not know
        return []


def _case(element: Element) -> ReportedTest:
    fault = next((child for child in element if child.tag in ("failure", "error")), None)
    outcome: CaseOutcome = "passed" if element.find("skipped") is None else "skipped"
    said = ""
    if fault is not None:
        said = _BARE_COLOUR.sub("", f"{fault.get('type', '')} {fault.get('message', '')}")
        outcome = proof.failure_kind(said, _BARE_COLOUR.sub("", fault.text or ""), is_error=fault.tag == "error")
    group, name = element.get("classname", ""), element.get("name", "")
    if fault is not None and name == group and "." in name:  # Vitest's entry for a file that it could not run
        outcome = "setup"
    return case(group, name, outcome, said)
