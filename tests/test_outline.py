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
CASES |= {
    "guarded.py": (
        "try:\n    A, B = 1, 2\nexcept E:\n    NAMES = [\n        'a',\n    ]\n"
        "for a in b:\n    c = 1\ndef f(a='( x )'): ...\n",
        [("A, B", "A, B = 1, 2", 2, 2, 0), ("NAMES", "NAMES = […", 4, 6, 0), ("f", "def f(a='( x )')", 9, 9, 0)],
    ),
    "signatures.ts": (
        "interface Get {\n  <K>(a: K): E[K]\n  /** Or. */\n  <K extends M>(a: K): M[K]\n}\n"
        "class R {\n  /** Gets. */\n  get(): A\n  get(a?: B) {}\n}\ndeclare const V: string\n",
        [
            ("Get", "interface Get", 1, 5, 0),
            ("R", "class R", 6, 10, 0),
            ("get", "get(): A", 7, 8, 1),
            ("get", "get(a?: B)", 9, 9, 1),
            ("V", "declare const V: string", 11, 11, 0),
        ],
    ),
    "server.js": (
        "const fs = require('fs')\napp.get('/users', (c) => {\n})\nfunction C() {\n  const cb = useCallback(() => {\n"
        "  }, [])\n}\nmodule.exports = {\n  a: 1,\n}\n",
        [
            ("/users", "app.get('/users', (c) =>", 2, 3, 0),
            ("C", "function C()", 4, 7, 0),
            ("cb", "const cb = useCallback(() =>", 5, 6, 1),
            ("module.exports", "module.exports", 8, 10, 0),
        ],
    ),
    "kinds.go": (
        "package a\n// Kinds.\nconst (\n\tA Kind = iota // first\n\tB\n)\n",
        [("A", "const (A Kind = iota B)", 2, 6, 0)],
    ),
    "macros.rs": (
        "//! The module's.\nfn a<T>() where T: B, {\n    m!();\n}\nwith_rt! {\n    /// Spawns.\n    fn spawn() {}\n}\n"
        "lazy! {\n    static ref R: A = b();\n}\ntrait T {\n    type E;\n}\n",
        [
            ("a", "fn a<T>() where T: B", 2, 4, 0),
            ("with_rt", "with_rt!", 5, 8, 0),
            ("spawn", "fn spawn()", 6, 7, 1),
            ("lazy", "lazy!", 9, 11, 0),
            ("R", "static ref R: A = b()", 10, 10, 1),
            ("T", "trait T", 12, 14, 0),
            ("E", "type E", 13, 13, 1),
        ],
    ),
    "E.java": (
        "enum E {\n  /** One. */\n  ONE {\n    void f() {}\n  },\n  TWO;\n  static {\n  }\n}\n",
        [("E", "enum E", 1, 9, 0), ("ONE", "ONE", 2, 5, 1), ("f", "void f()", 4, 4, 2), ("static", "static", 7, 8, 1)],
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
