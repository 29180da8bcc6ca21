"""A YAML loader whose work is bounded, for files that anyone who opens a pull request can write."""

from typing import Any

import yaml

from bot.stack import with_stack_room

_DEEPEST = 20
_LONGEST_NUMBER = 200
_CHARACTERS_IN_A_VALUE = 100


class BoundedLoader(yaml.SafeLoader):
    """A safe loader that refuses a file which is nested too deeply, or holds more than `most_values` values.

    An alias counts as all that it stands for, as nine lines of aliases can stand for a billion values.
    """

    most_values = 5_000

    def __init__(self, stream: str | bytes) -> None:
        super().__init__(stream)
        self._values = 0
        self._depth = 0
        self._sizes: dict[yaml.Node, int] = {}

    @with_stack_room
    def get_single_node(self) -> yaml.Node | None:
        try:
            return super().get_single_node()
        except (ValueError, OverflowError):  # such as the escape `\UFFFFFFFF`
            raise self._refusal("an escape or a version number is out of range") from None

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise self._refusal(f"it is nested more than {_DEEPEST} levels deep")
        before, is_alias = self._values, self.check_event(yaml.AliasEvent)
        node = super().compose_node(parent, index)
        if is_alias:
            self._values += self._sizes.get(node, self.most_values)  # one inside its own anchor has no end
        else:
            self._values += 1 + (len(node.value) // _CHARACTERS_IN_A_VALUE if isinstance(node, yaml.ScalarNode) else 0)
            self._sizes[node] = self._values - before
        if self._values > self.most_values:
            raise self._refusal(
                f"it holds more than {self.most_values:,} keys and values, with its aliases written out"
            )
        self._depth -= 1
        return node

    def fetch_flow_collection_start(self, TokenClass: Any) -> None:
        """Refuse deep brackets as they are scanned, as the scanner looks at each open one again for every token."""
        if self.flow_level >= _DEEPEST:
            raise self._refusal(f"it is nested more than {_DEEPEST} levels deep")
        super().fetch_flow_collection_start(TokenClass)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """Refuse a long number, and a value that is not of its type, for which PyYAML has no error of its own.

        YAML reads `1:2:3` in base 60, which takes time by the square of its length.
        """
        if node.tag.endswith((":int", ":float")) and len(node.value) > _LONGEST_NUMBER:
            raise yaml.MarkedYAMLError(problem="a number is too long", problem_mark=node.start_mark)
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
            problem = f"a value is not a valid {node.tag.rpartition(':')[2]}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None

    def _refusal(self, problem: str) -> yaml.MarkedYAMLError:
        return yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
