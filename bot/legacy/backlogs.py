"""What a backlog could be asked while any touch froze a slice."""

from bot.commands.split_prd.backlog import Backlog, Filed
from bot.commands.split_prd.plan import Plan


def contradicts(self: Backlog, plan: Plan) -> list[Filed]:
    """Return the slices that people have touched, and that this plan would change or drop."""
    touched = [self.slices[key] for key in sorted(self.slices) if self.slices[key].touched]
    return [filed for filed in touched if plan.by_key.get(filed.marker.key) != filed.state.slice]
