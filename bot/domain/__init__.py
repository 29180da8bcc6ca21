"""The values that every layer shares."""

from bot.domain.base import (
    ACTIONS_BOT,
    CHECK_NAME,
    HITL,
    LINK,
    TIME_FORMAT,
    WORK_WORKFLOW,
    HostKind,
    Reply,
    RepoName,
    Sha,
    Text,
    Value,
    is_check_name,
)
from bot.domain.conversation import Access, Comment, Image, Issue, IssueEvent, Thread
from bot.domain.pulls import IssueRef, JobEvent, Pull, PullEvent, Reported
from bot.domain.spend import Fallback, Spend, Usage
from bot.domain.work import TOO_COSTLY, Change, Edit, Hunk, Inspection, ShellRun

__all__ = [
    "ACTIONS_BOT",
    "CHECK_NAME",
    "HITL",
    "LINK",
    "TIME_FORMAT",
    "TOO_COSTLY",
    "WORK_WORKFLOW",
    "Access",
    "Change",
    "Comment",
    "Edit",
    "Fallback",
    "HostKind",
    "Hunk",
    "Image",
    "Inspection",
    "Issue",
    "IssueEvent",
    "IssueRef",
    "JobEvent",
    "Pull",
    "PullEvent",
    "Reply",
    "RepoName",
    "Reported",
    "Sha",
    "ShellRun",
    "Spend",
    "Text",
    "Thread",
    "Usage",
    "Value",
    "is_check_name",
]
