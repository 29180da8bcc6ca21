"""A file's definitions, with the lines that make each one whole."""

import asyncio

import pytest

from bot.analysis.outline import definitions
from bot.analysis.outline_rules import GRAMMARS
from bot.services.processes import outlines as service

PYTHON = """\
LIMIT = "é😀"  # not the class's comment
@final
class Store(Base):
    size = 1

    # Why it is cached.
    @cache(
        1,
    )  # and a remark
    async def load(
        self,
        path,  # of a file
    ) -> str:
        def inner(): ...
        return "def fake(): ..."
"""
TYPESCRIPT = """\
/** Adds. */
export const add = (a: number): number => {
  const local = 1
  return a + local
}
export interface Shape {
  area: number
}
@Injectable()
export class Box<T> {
  @Input() size = 1
  open(lid: T) {}
  close = () => {}
}
describe('Box', () => {
  it.each([1])('opens %s', () => {})
})
type Id = string
"""
CASES = {
    "a.py": (
        PYTHON,
        [
            ("LIMIT", 'LIMIT = "é😀"', 1, 1, 0),
            ("Store", "class Store(Base)", 2, 15, 0),
            ("load", "async def load(self, path) -> str", 6, 15, 1),
            ("inner", "def inner()", 14, 14, 2),
        ],
    ),
    "a.ts": (
        TYPESCRIPT,
        [
            ("add", "export const add = (a: number): number =>", 1, 5, 0),
            ("Shape", "export interface Shape", 6, 8, 0),
            ("Box", "export class Box<T>", 9, 14, 0),
            ("open", "open(lid: T)", 12, 12, 1),
            ("close", "close = () =>", 13, 13, 1),
            ("Box", "describe('Box', () =>", 15, 17, 0),
            ("opens %s", "it.each([1])('opens %s', () => {})", 16, 16, 1),
            ("Id", "type Id = string", 18, 18, 0),
        ],
    ),
    "a.TSX": ("const Card = () => (\n  <p>it's</p>\n)\n", [("Card", "const Card = () =>", 1, 3, 0)]),
    "a.js": (
        "app.use = function (fn) {\n}\nexport default function () {\n}\n",
        [("app.use", "app.use = function (fn)", 1, 2, 0), ("default", "export default function ()", 3, 4, 0)],
    ),
    "a.go": (
        "package a\nconst (\n\tA = 1\n)\ntype S struct {\n}\n// Run runs.\nfunc (s *S) Run() error {\n\tvar b int\n}\n",
        [("A", "A = 1", 3, 3, 0), ("S", "type S struct", 5, 6, 0), ("Run", "func (s *S) Run() error", 7, 10, 0)],
    ),
    "a.rs": (
        "/// A box.\n#[derive(Debug)]\npub struct B;\nimpl Drop for B {\n    fn drop(&mut self) {}\n}\n",
        [("B", "pub struct B", 1, 3, 0), ("B", "impl Drop for B", 4, 6, 0), ("drop", "fn drop(&mut self)", 5, 5, 1)],
    ),
    "A.java": (
        "class A {\n  static int N = 1;\n  /** Runs. */\n  @Override\n  public void run() {\n  }\n}\n",
        [("A", "class A", 1, 7, 0), ("N", "static int N = 1", 2, 2, 1), ("run", "public void run()", 3, 6, 1)],
    ),
    "a.rb": (
        "class A < B\n  # Calls.\n  def self.call(env)\n    1\n  end\nend\nit 'runs' do\nend\n",
        [("A", "class A < B", 1, 6, 0), ("call", "def self.call(env)", 2, 5, 1), ("runs", "it 'runs' do", 7, 8, 0)],
    ),
    "a.cs": (
        "class A\n{\n  [Fact]\n  void Run(int a)\n  {\n  }\n}\n",
        [("A", "class A", 1, 7, 0), ("Run", "void Run(int a)", 3, 6, 1)],
    ),
    "a.php": ("<?php\n/** Runs. */\nfunction run($a) {\n}\n", [("run", "function run($a)", 2, 4, 0)]),
    "a.c": (
        "#define N 1\nstatic int *run(int a)\n{\n  int b;\n}\n",
        [("N", "#define N 1", 1, 1, 0), ("run", "static int *run(int a)", 2, 5, 0)],
    ),
    "a.cpp": ("// Gets.\ntemplate <class T>\nT& A::get() {\n}\n", [("A::get", "T& A::get()", 1, 4, 0)]),
    "a.kt": (
        "class A {\n  @Test\n  fun run(a: Int) {\n  }\n}\n",
        [("A", "class A", 1, 5, 0), ("run", "fun run(a: Int)", 2, 4, 1)],
    ),
    "a.swift": (
        "struct A {\n  /// Runs.\n  func run(a: Int) {\n  }\n}\n",
        [("A", "struct A", 1, 5, 0), ("run", "func run(a: Int)", 2, 4, 1)],
    ),
    "a.md": (
        "---\ntitle: x\n---\n# One\n```\n# code\n```\nTwo\n---\n> # quoted\n# Three\ntext\n",
        [("One", "# One", 4, 10, 0), ("Two", "## Two", 8, 10, 1), ("Three", "# Three", 11, 12, 0)],
    ),
}


@pytest.mark.parametrize("path", CASES)
def test_a_definition_runs_from_its_comment_to_its_end_whatever_the_line_ends(path):
    text, expected = CASES[path]
    assert definitions(path, text) == expected
    assert definitions(path, "\ufeff" + text.replace("\n", "\r\n")) == expected


@pytest.mark.parametrize("suffix", GRAMMARS)
def test_an_empty_file_has_no_definitions_and_a_broken_one_raises_nothing(suffix):
    assert definitions(f"a.{suffix}", "") == []
    assert definitions(f"a.{suffix}", "class ( def \udc80 \0 {") is not None


@pytest.mark.parametrize("path", ["notes.txt", "Makefile", "go", "a.py/README"])
def test_an_unknown_language_has_no_outline(path):
    assert definitions(path, "def a(): ...") is None


def test_a_long_signature_is_clipped_and_says_so():
    [found] = definitions("a.py", f"def run({'argument, ' * 100}): ...")
    assert (len(found.signature), found.signature[-1]) == (160, "…")


def test_a_file_that_is_over_the_limit_fails_alone(monkeypatch):
    monkeypatch.setattr(service, "_MOST_SECONDS_A_FILE", 0.3)
    texts = {"slow.py": "a = 1; " * 100_000, "notes.txt": "", "a.py": "def a(): ..."}
    assert asyncio.run(service.outlines(texts)) == {
        "slow.py": None,
        "notes.txt": None,
        "a.py": [("a", "def a()", 1, 1, 0)],
    }
