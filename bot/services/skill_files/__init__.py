"""Reads skills' folders: at a commit, or on the disk of the person who is writing one."""

from bot.services.skill_files.commits import CommittedSkills
from bot.services.skill_files.disk import SkillsOnDisk, walk
from bot.services.skill_files.linked import LinkedSource, destination, links, real_folders
from bot.services.skill_files.reading import MAX_FILES, MAX_SKILLS, SkillFiles, entries, files

__all__ = [
    "MAX_FILES",
    "MAX_SKILLS",
    "CommittedSkills",
    "LinkedSource",
    "SkillFiles",
    "SkillsOnDisk",
    "destination",
    "entries",
    "files",
    "links",
    "real_folders",
    "walk",
]
