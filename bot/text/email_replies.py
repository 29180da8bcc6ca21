"""Finds where the sender's own words end in a comment that came by email.

GitHub stores such a reply whole, as plain text, with each address masked as `***@***.***`. Many mail programs put no
`>` before the message that they quote. They introduce it in the sender's language, but in one of a few shapes, and it
is the shape that is looked for here.
"""

import html
import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

_LONGEST_LINE = 500
_MOST_HEADERS = 8
_INVISIBLE = str.maketrans("", "", "\ufeff\u200e\u200f\u202a\u202b\u202c")  # a byte order mark, and direction marks

_GITHUBS_ADDRESS = re.compile(r"\*\*\*@\*\*\*\.\*\*\*|notifications@github\.com|@(?:no)?reply\.github\.com")
_ANY_ADDRESS = re.compile(r"\w@[\w-]{1,63}\.\w")
_DATE = re.compile(r"(?<!\d)(?:20\d\d|\d?\d:\d\d)(?!\d)")
_YEAR_AND_TIME = re.compile(r"(?=.*(?<!\d)20\d\d(?!\d))(?=.*\d[:.h]\d\d(?![\d.]))")
_SUBJECT = re.compile(r"\[[\w.-]{1,100}/[\w.-]{1,100}\] .*\((?:Issue |PR )?#\d+\)")
# Such as `From: …`, `**Von:** …`, `发件人: …`, or the table row `| 发件人 | … |` of 163 Mail.
_HEADER = re.compile(r"[*_]{0,2}[^\W\d_][^:：|@/]{0,24}[:：](?!//)|\|[^|]{1,24}\|")
_RULE = re.compile(r"[-_=—─]{8,}")
_TITLED_RULE = re.compile(r"[-—]{2,}+ ?[^-—\s][^—]{0,50}?[-—]{2,}")
# GitHub writes the first and last lines of a notification in English for everyone.
_NOTIFICATION_START = re.compile(
    r"\S+ (?:left a comment|created an issue) \([\w.-]+/[\w.-]+#\d+\)"
    r"|[@*]\S+ (?:commented on|approved|requested changes on) this pull request\."
)
_NOTIFICATION_END = re.compile(r"Reply to this email directly|You are receiving this because")

# These words count only where the shape alone leaves doubt, as when a mail program leaves the address out.
_MESSAGE = re.compile(
    r"(?i)original\w* ?[-—]|(?:original|forwarded|replied) (?:message|e?-?mail)|message (?:d.origine|transféré)"
    r"|mensa[gj]e|nachricht|bericht|[邮郵]件|メッセージ|메시지|сообщение"
)
_BARE_TITLE = re.compile(r"(?i)原始[邮郵]件|回复的原邮件|Original Message")
_ON = re.compile(r"(?:On|Am|Le|El|Op|Em|Il) |在")
_WROTE = re.compile(
    r"(?i)wrote|schrieb|écrit|escribió|schreef|escreveu|scritto|skrev|napisał|[写寫]道|작성|пишет|писал"
)
_FROM_AND_DATE = re.compile(r"(?i)\**(?:From|Von|De) ?:.*\n\**(?:Sent|Date|Gesendet|Envoyé) ?:")
_SENT_FROM = re.compile(
    r"(?i)(?:Sent from (?:my|Mail|Outlook)\b|Get Outlook for\b|发自我的|发自网易|获取 ?Outlook).{0,60}"
)
_SIGN_OFF = re.compile(r"(?i)(?:Thanks|Thank you|Cheers|Best|(?:(?:Best|Kind|Warm) )?regards|Sincerely),")


def own_lines(lines: Sequence[str], first_command: int) -> int:
    """Return how many of a comment's lines come before any signature or quoted message.

    Above the line `first_command`, "Thanks," is no sign-off, and a reply can be written below a quote that has `>`.
    """
    plain = [_plain(line) for line in lines]
    for number, line in enumerate(plain):
        if not line or line.startswith(">"):
            continue
        is_below_command = number > first_command
        if is_below_command and _is_sign_off(lines, plain, number):
            return number
        if _starts_unmarked_quote(plain, number):
            return number
        if length := _attribution(plain, number):
            following = next(filter(str.strip, lines[number + length : number + length + 4]), "")
            if is_below_command or not following.lstrip().startswith(">"):
                return number
        if _NOTIFICATION_END.match(line):
            return _end_of_first_paragraph(plain[:number])
    return len(lines)


def _plain(line: str) -> str:
    """Return the line without the HTML entities of QQ Mail, or a placeholder for one too long to be a mail's own."""
    if len(line) > _LONGEST_LINE:
        return ">" if line.startswith(">") else "…"
    return " ".join(html.unescape(line).translate(_INVISIBLE).split())


def _is_sign_off(lines: Sequence[str], plain: list[str], number: int) -> bool:
    if plain[number] == "--":
        return lines[number] != "--" or not plain[number - 1]  # directly below text, it underlines a heading
    return bool(_SIGN_OFF.fullmatch(plain[number]))


def _starts_unmarked_quote(plain: list[str], number: int) -> bool:
    """Return whether this line starts what a mail program adds, with no `>`, below the sender's words."""
    line = plain[number]
    if _SENT_FROM.fullmatch(line) or _NOTIFICATION_START.fullmatch(line) or _BARE_TITLE.fullmatch(line):
        return True
    if _TITLED_RULE.match(line) and _GITHUBS_ADDRESS.search(line):
        return True  # Samsung's mail program runs its headers together
    is_titled = bool(_TITLED_RULE.fullmatch(line))
    if is_titled and _MESSAGE.search(line):
        return True
    if is_titled or _RULE.fullmatch(line):
        number = next((below for below in range(number + 1, min(number + 4, len(plain))) if plain[below]), number)
    lines = plain[number : number + _MOST_HEADERS]
    if _GITHUBS_ADDRESS.search(lines[0]) or _ANY_ADDRESS.search(lines[0]):
        lines = list(filter(None, lines))  # where each header was a paragraph of HTML
    return _are_headers(lines, is_titled=is_titled)


def _are_headers(lines: list[str], *, is_titled: bool) -> bool:
    """Return whether these lines start with a block of mail headers, as Outlook, QQ and 163 write it."""
    block = list(takewhile(_HEADER.match, lines))
    if len(block) < 2:
        return False
    text = "\n".join(block)
    if _GITHUBS_ADDRESS.search(block[0]) or _FROM_AND_DATE.match(text):
        return True
    has_sender = len(block) > 2 and _ANY_ADDRESS.search(block[0])
    return bool(_DATE.search(text) and (is_titled or has_sender or _SUBJECT.search(text)))


def _attribution(plain: list[str], number: int) -> int:
    """Return the length of a sentence such as "On DATE, NAME <ADDRESS> wrote:" that starts here, or 0.

    Gmail wraps a long one, and its first line then has the date or the address.
    """
    line = plain[number]
    if line.endswith((":", "：")):
        return 1 if _is_attribution(line) else 0
    rest = plain[number + 1] if number + 1 < len(plain) else ""
    if not rest.endswith((":", "：")) or line.startswith(("/", "@")):
        return 0
    is_start = _GITHUBS_ADDRESS.search(line) or (_DATE.search(line) and not _DATE.search(rest))
    return 2 if is_start and _is_attribution(f"{line} {rest}") else 0


def _is_attribution(text: str) -> bool:
    if text.startswith(("/", "@")):
        return False
    if _GITHUBS_ADDRESS.search(text):
        return True
    # "At 10:30 the worker wrote:" is the sender's own, as a mail program gives the whole date.
    is_dated = _YEAR_AND_TIME.match(text) or (_ON.match(text) and _DATE.search(text))
    signs = (_ANY_ADDRESS.search(text), is_dated, _WROTE.search(text))
    return sum(map(bool, signs)) >= 2


def _end_of_first_paragraph(plain: list[str]) -> int:
    """Return where the sender's words surely end, in a mail whose quote shows only by GitHub's footer below it.

    The last paragraph above that footer is quoted, so a lone paragraph is not the sender's.
    """
    filled = [number for number, line in enumerate(plain) if line.strip("—-")]
    gaps = (above + 1 for above, below in pairwise(filled) if below > above + 1)
    return next(gaps, 0)
