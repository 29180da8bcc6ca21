"""Replies by email, in the shapes in which GitHub stores them. The samples are model-written."""

import pytest

from bot.text.commands import Typed, find, near_miss

NAMES = ("debate", "cancel", "help")
SUBJECT = "Re: [acme/shop] Pick a home for the job queue (Issue #1)"
MASK = "***@***.***"
QUOTED = "/cancel\n\n/debate Should we?"
FOOTER = (
    "—\nReply to this email directly, view it on GitHub, or unsubscribe.\nYou are receiving this because you commented."
)

INTRODUCTIONS = {
    "QQ": f"------------------&nbsp;原始邮件&nbsp;------------------\n发件人: {MASK}&gt;;\n发送时间:&nbsp;2026年",
    "QQ, no headers": "------------------ 原始邮件 ------------------",
    "QQ, no dashes": "原始邮件\n发件人：bot\n发件时间：2026年12月25日 10:00",
    "Outlook, spaced": f"Von: bot {MASK}>\n\nGesendet: Freitag, 25. Dezember 2026 10:00\n\nBetreff: {SUBJECT}",
    "Thunderbird, French, no headers": "-------- Message d'origine --------",
    "Thunderbird, Italian, no headers": "-------- Messaggio originale --------",
    "QQ, phone": f"---原始邮件---\n发件人: {MASK}&gt;\n发送时间: 2026年12月25日(周五) 晚上10:01\n主题: {SUBJECT}",
    "QQ, English": f"---Original---\nFrom: {MASK}&gt;\nDate: Fri, Dec 25, 2026 10:00 AM",
    "163": f"---- 回复的原邮件 ----\n| 发件人 | {MASK}> |\n| 日期 | 2026年12月25日 10:00 |\n| 主题 | {SUBJECT} |",
    "163, English": f"---- Replied Message ----\n| From | {MASK}> |\n| Date | 12/25/2026 10:00 |",
    "163, web": f'在 2026-12-25 10:00:00，"bot" {MASK}> 写道：',
    "163, no address": 'At 2026-12-25 10:00:00, "bot" wrote:',
    "Foxmail": f"发件人： bot\n发送时间： 2026-12-25 10:00\n收件人： acme/shop\n主题： {SUBJECT}",
    "Outlook, Finnish": f"{'_' * 32}\nLähettäjä: bot {MASK}>\nLähetetty: perjantai 25. joulukuuta 2026 10.00",
    "Outlook, Japanese": f"{'_' * 32}\n差出人: bot {MASK}>\n送信日時: 2026年12月25日 10:00\n件名: {SUBJECT}",
    "Outlook, French": f"De\u00a0: bot {MASK}>\nEnvoyé\u00a0: vendredi 25 décembre 2026 10:00",
    "Outlook, Greek, bold": f"*Από:* bot {MASK}>\n*Στάλθηκε:* Παρασκευή, 25 Δεκεμβρίου 2026",
    "Outlook, Turkish, unmasked": "Kimden: bot <bot@example.com>\nTarih: 25 Aralık 2026 10:00\nKime: acme/shop",
    "Samsung, Polish": "-------- Oryginalna wiadomość --------\nOd: bot\nData: 25.12.2026 10:00 (GMT+01:00)",
    "Samsung, one line": f"-------- Viesti --------Lähettäjä: bot {MASK}> Päivä: 25.12.2026 Aihe: {SUBJECT} ",
    "Gmail, Korean": f"2026년 12월 25일 (금) 오전 10:00, bot {MASK}>님이 작성:",
    "Gmail, Japanese": f"2026年12月25日(金) 10:00 bot {MASK}>:",
    "Gmail, Vietnamese, wrapped": f"Vào Th 6, 25 thg 12, 2026 lúc 10:00 bot <\n{MASK}> đã viết:",
    "Gmail, Hebrew, wrapped": f"\u202bבתאריך 25 בדצמ׳ 2026 ב-10:00 מאת bot <\u202a\n{MASK}\u202c\u200f>:\u202c",
    "Gmail, Hungarian, wrapped": f"bot {MASK}> ezt írta (időpont: 2026. dec.\n25., P, 10:00):",
    "Apple Mail, Czech, unmasked": "25. 12. 2026 v 10:00, bot <bot@example.com>:",
    "Apple Mail, Chinese": "发自我的iPhone\n\n在 2026年12月25日，10:00，bot 写道：\n\n\ufeff",
    "only GitHub's first line": "writer left a comment (acme/shop#1)",
    "only GitHub's first line, of a review": "@writer commented on this pull request.",
}


@pytest.mark.parametrize("introduction", INTRODUCTIONS.values(), ids=INTRODUCTIONS)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_what_the_sender_wrote_above_the_quote_counts(introduction, newline):
    quote = f"{introduction}\n\n{QUOTED}".replace("\n", newline)
    for own in ("", "好的\n", "Agreed.\n\n"):
        assert (find(own + quote, NAMES), near_miss(own + quote, NAMES)) == ([], None)
    for gap in ("\n", "\n\n\n"):
        assert find(f"/debate In 2027?{gap}{quote}", NAMES) == [Typed("debate", "In 2027?")]


def test_a_quote_that_shows_only_by_its_footer_leaves_the_first_paragraph():
    assert find(f"/debate x\ny\n\nbot ha dit\n\n{QUOTED}\n\n{FOOTER}", NAMES) == [Typed("debate", "x\ny")]
    assert find(f"Fine.\n\n{QUOTED}\n\n{FOOTER}", NAMES) == find(f"/cancel\n\n{FOOTER}", NAMES) == []


@pytest.mark.parametrize("program", ["QQ, phone", "Outlook, Finnish"])
def test_a_quoted_comment_may_itself_start_with_a_quote(program):
    assert find(f"Fine.\n\n{INTRODUCTIONS[program]}\n\n> Which?\n\n{QUOTED}", NAMES) == []


def test_a_reply_below_a_marked_quote_runs():
    quote = "\n".join(f"> {line}" for line in f"{QUOTED}\n\n{FOOTER}".split("\n"))
    assert find(f"{INTRODUCTIONS['Gmail, Korean']}\n\n{quote}\n\n/debate x", NAMES) == [Typed("debate", "x")]


@pytest.mark.parametrize(
    "above",
    [
        "--- Update ---",
        "--- error message ---",
        "--- original behaviour ---",
        "At 10:30 the worker wrote:",
        "In 2025 the author wrote:",
        "Mail to ops@example.com at 10:00 bounced with this:",
        "----------",
        "Version: 2026.1\nSystem: Linux\nSeen: 10:00",
        "Contact: ops@example.com\nSeverity: high",
        "On 25 Dec 2026 at 10:00 the job failed with this:",
        "Mail to ops@example.com bounces with this:",
        "| Option | Since |\n|---|---|\n| Redis | 2026 |",
        "I approved this pull request.",
        f"```\n{INTRODUCTIONS['QQ']}\n{FOOTER}\n```",
    ],
)
def test_ordinary_text_is_not_taken_for_a_quote(above):
    assert find(f"{above}\n\n/debate x\n\n{above}", NAMES) == [Typed("debate", f"x\n\n{above}")]
