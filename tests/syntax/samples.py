"""One sample for each language, and its outline: kind and qualified name, indented by depth, `-` if not public."""

SAMPLES = {}


def sample(path, text, outline):
    SAMPLES[path] = (text.lstrip("\n"), outline.strip("\n").split("\n"))


sample(
    "shelf.py",
    '''
#: How many fit.
ROOM = 40
low, high = 1, 9  # bounds


@register("shelf")
class Shelf(Base):
    label: str = "é🙂"

    @property
    def size(self):
        def count():
            return """
  odd"""

        return count()

    @size.setter
    def size(self, value): ...


if FAST:

    async def _load(): ...
''',
    """
constant ROOM
variable low
variable high
class Shelf
 field Shelf.label
 method Shelf.size
  function Shelf.size.count -
 method Shelf.size
function _load -
""",
)

sample(
    "shelf.go",
    """
package shelf

// Shelf holds books.
type Shelf[T any] struct {
	rows, columns int // both positive
}

type (
	// Reader reads.
	Reader interface {
		Read() error
	}
	ID = string
)

const Room = 40

var (
	help = `a
b`
)

//go:noinline
func (s *Shelf[T]) Size() int {
	return s.rows
}

func load() {}
""",
    """
struct Shelf
 field Shelf.rows -
 field Shelf.columns -
interface Reader
 method Reader.Read
type ID
constant Room
variable help -
method Shelf.Size
function load -
""",
)

sample(
    "shelf.ts",
    """
/** Holds books. */
@Injectable({ root: true })
export class Shelf<T> {
  @Input() label = "é";
  private onDrop = () => {};

  @memo()
  get size(): number {
    return 1;
  }
  set size(value: number) {}
}

export function find(id: string): void;
export function find(id: unknown) {
  const near = () => `a
b`;
}

export enum Side {
  Left,
  Right = 2,
}

export interface Sorter<in T> {
  order: number
  <A>(a: A): T
}

namespace Old {
  export type Id = string;
}
""",
    """
class Shelf
 field Shelf.label
 method Shelf.onDrop -
 method Shelf.size
 method Shelf.size
function find
function find
 function find.near -
enum Side
 variant Side.Left
 variant Side.Right
interface Sorter
 field Sorter.order
module Old -
 type Old.Id -
""",
)

sample(
    "shelf.tsx",
    """
export const Row = ({ id }: Props) => <li key={id}>don't</li>;

export default function () {
  return <Row id={1} />;
}
""",
    """
function Row
function default
""",
)

sample(
    "shelf.js",
    """
const fs = require("fs");
let rows = 1,
  columns = 2;

// Old style.
function Shelf() {}
Shelf.prototype.size = function () {};

module.exports = {
  open() {},
  close: async () => {},
};

describe("shelf", () => {
  function* fill() {}
});
""",
    """
variable rows -
variable columns -
function Shelf -
method Shelf.size
variable exports
 method open
 method close
function fill -
""",
)

sample(
    "shelf.rs",
    """
//! Shelves.

/// Holds books.
#[derive(Debug)]
pub struct Shelf {
    #[serde(skip)]
    pub rows: u8,
}

impl<T> fmt::Display for Shelf {
    fn fmt(&self) -> char {
        '}'
    }
}

pub trait Sorted {
    type Key;
    fn key(&self);
}

enum Side {
    Left,
    Right(u8),
}

macro_rules! stack {
    () => {};
}

#[cfg(test)]
mod tests {
    const ROOM: &str = r#"a
b"#;
}
""",
    """
struct Shelf
 field Shelf.rows
impl impl Display for Shelf
 method Shelf.fmt -
trait Sorted
 type Sorted.Key
 method Sorted.key
enum Side -
 variant Side.Left -
 variant Side.Right -
macro stack
module tests -
 constant tests.ROOM -
""",
)

sample(
    "Shelf.java",
    """
package library;

// Reviewed.
/** Holds books. */
@Entity
public class Shelf {
  public static final int ROOM = 40;
  int rows = 1, columns;

  public Shelf() {}

  @Override // required
  public void add(int id) {}

  private void add(String title) {}

  public enum Side {
    LEFT,
    RIGHT;

    void flip() {}
  }

  record Slot(int row) {}
}
""",
    """
class Shelf
 constant Shelf.ROOM
 field Shelf.rows -
 field Shelf.columns -
 constructor Shelf.Shelf
 method Shelf.add
 method Shelf.add -
 enum Shelf.Side
  variant Shelf.Side.LEFT
  variant Shelf.Side.RIGHT
  method Shelf.Side.flip -
 class Shelf.Slot -
""",
)

sample(
    "shelf.rb",
    """
# frozen_string_literal: true
module Library::Wing
  # Holds books.
  class Shelf < Base
    HELP = <<~TEXT
      a
    TEXT
    attr_reader :rows, :columns

    def self.build(rows)
      new(rows)
    end

    class << self
      private def cache; end
    end

    def empty? = true
  end
end
""",
    """
module Library.Wing
 class Library.Wing.Shelf
  constant Library.Wing.Shelf.HELP
  property Library.Wing.Shelf.rows
  property Library.Wing.Shelf.columns
  method Library.Wing.Shelf.build
  method Library.Wing.Shelf.cache -
  method Library.Wing.Shelf.empty?
""",
)

sample(
    "Shelf.scala",
    """
package library

/** Holds books. */
@main
class Shelf(rows: Int):
  def size: Int =
    def twice = rows * 2
    twice
  end size

  // Lazily.
  private lazy val index = 1
end Shelf

object Old {
  type Id = String
}

enum Side:
  case Left, Right

extension (n: Int)
  def half = n / 2
""",
    """
class Shelf
 method Shelf.size
  function Shelf.size.twice -
 constant Shelf.index -
object Old
 type Old.Id
enum Side
 variant Side.Left
 variant Side.Right
function half
""",
)

sample(
    "Shelf.kt",
    """
package library

/** Holds books. */
@Entity
data class Shelf(val rows: Int) {
    private val size: Int
        get() = rows

    companion object {
        const val ROOM = 40
    }

    @Throws(Full::class)
    fun add(id: Int) {
        println("added $id")
    }
}

enum class Side {
    LEFT,
    RIGHT;

    fun flip() = LEFT
}

interface Sorted { fun key(): Int }
""",
    """
class Shelf
 property Shelf.size -
 object Shelf.Companion
  constant Shelf.ROOM
 method Shelf.add
enum Side
 variant Side.LEFT
 variant Side.RIGHT
 method Side.flip
interface Sorted
 method Sorted.key
""",
)

sample(
    "Shelf.swift",
    """
/// Holds books.
@MainActor
public struct Shelf {
    private var rows = 1
    var size: Int { rows }

    init(rows: Int) {}
}

extension Shelf: Sorted {
    @inlinable
    func key() -> Int {
        return 1
    }
}

enum Side {
    case left, right
}
""",
    """
struct Shelf
 field Shelf.rows -
 field Shelf.size
 constructor Shelf.init
extension extension Shelf
 method Shelf.key
enum Side
 variant Side.left
 variant Side.right
""",
)

sample(
    "shelf.c",
    """
#define ROOM 40

/* Holds books. */
typedef struct {
    int rows, *ids;
    void (*drop)(int);
} shelf;

enum side {
    LEFT,
    RIGHT
};

#ifdef FAST
static char *label(int id)
{
    return "}";
}
#endif
""",
    """
macro ROOM
struct shelf
 field shelf.rows
 field shelf.ids
 field shelf.drop
enum side
 variant side.LEFT
 variant side.RIGHT
function label -
""",
)

sample(
    "shelf.cpp",
    """
namespace library {

// Holds books.
template <class T>
class Shelf {
 public:
  ~Shelf();
  [[nodiscard]] int size() const;
};

template <class T>
int Shelf<T>::size() const {
  return 1;
}

using Id = int;

}  // namespace library
""",
    """
module library
 class library.Shelf
  method library.Shelf.~Shelf
  method library.Shelf.size
 method library.Shelf.size
 type library.Id
""",
)

sample(
    "Shelf.cs",
    """
namespace Library
{
    /// <summary>Holds books.</summary>
    [Serializable]
    public class Shelf
    {
        const int Room = 40, Spare = 1;
        public int Size { get; set; } = 1;

        [Obsolete("no")]
        public void Add(int id) => Log($"added {id}");
    }

    public enum Side
    {
        Left,
        Right
    }
}
""",
    """
class Shelf
 constant Shelf.Room -
 constant Shelf.Spare -
 property Shelf.Size
 method Shelf.Add
enum Side
 variant Side.Left
 variant Side.Right
""",
)

sample(
    "Shelf.php",
    """
<?php

namespace Library;

/** Holds books. */
#[Entity]
final class Shelf
{
    const ROOM = 40;
    private int $rows = 1, $columns;

    public function label(): string
    {
        return <<<TEXT
a
TEXT;
    }
}

function load() {}
""",
    """
class Shelf
 constant Shelf.ROOM
 field Shelf.rows -
 field Shelf.columns -
 method Shelf.label
function load
""",
)

sample(
    "shelf.sh",
    """
#!/bin/sh
export ROOM=40

# Prints help.
usage() {
  _line() {
    cat <<TEXT
a
TEXT
  }
}

function load { :; }
""",
    """
constant ROOM
function usage
 function usage._line -
function load
""",
)

sample(
    "shelf.sql",
    """
-- Holds books.
CREATE TABLE library.shelf (
  id int,
  label text DEFAULT 'a'
);

CREATE INDEX by_label ON library.shelf (label);

CREATE VIEW full_shelves AS SELECT 1;
""",
    """
table library.shelf
 field library.shelf.id
 field library.shelf.label
index by_label
view full_shelves
""",
)

sample(
    "shelf.css",
    """
:root {
  --gap: 1px;
}

/* Narrow screens. */
@media print {
  nav,
  aside {
    display: none;
  }
}
""",
    """
rule :root
 variable :root.--gap
rule @media print
 rule @media print.nav, aside
""",
)

sample(
    "shelf.md",
    """
# Shelf

Holds books.

## Install

```sh
# not a heading
```

Use
---

- Add a book.

# Licence
""",
    """
section Shelf
 section Shelf.Install
 section Shelf.Use
section Licence
""",
)

sample(
    "shelf.yaml",
    """
shelf:
  # In books.
  room: 40 # at most
  help: |
    a
"sides":
  - left
""",
    """
key shelf
 key shelf.room
 key shelf.help
key sides
""",
)

sample(
    "shelf.toml",
    """
name = "shelf"

# Limits.
[tool.shelf]
room = 40 # at most

[[book]]
""",
    """
key name
table tool.shelf
 key tool.shelf.room
table book
""",
)

sample(
    "shelf.json",
    """
{
  "shelf": {
    "room": 40,
    "sides": ["left"]
  },
  "open": true
}
""",
    """
key shelf
 key shelf.room
 key shelf.sides
key open
""",
)

sample(
    "shelf.lua",
    """
local Shelf = {
  open = function() end,
}

-- Counts books.
function Shelf:size()
  local function twice() end
  return 1
end
""",
    """
variable Shelf -
 function Shelf.open -
method Shelf.size
 function Shelf.size.twice -
""",
)

sample(
    "shelf.ex",
    """
defmodule Library.Shelf do
  @room 40

  @doc "Counts books."
  @spec size(t) :: integer
  def size(shelf) when shelf != nil do
    @room
  end

  defp load, do: 1
end
""",
    """
module Library.Shelf
 function Library.Shelf.size
 function Library.Shelf.load -
""",
)

sample(
    "shelf.dart",
    """
final room = 40;

/// Holds books.
class Shelf {
  int _rows = 1, columns;

  Shelf.empty();

  @override
  int size() {
    return 1;
  }
}

void load() {}
""",
    """
variable room
class Shelf
 field Shelf._rows -
 field Shelf.columns
 constructor Shelf.empty
 method Shelf.size
function load
""",
)

sample(
    "shelf.zig",
    """
/// Holds books.
pub const Shelf = struct {
    rows: u8,

    pub fn size() u8 {
        return 1;
    }
};

fn load() void {}
""",
    """
struct Shelf
 field Shelf.rows
 method Shelf.size
function load -
""",
)

sample(
    "Shelf.hs",
    """
module Shelf where

data Side = Near | Far

-- | Counts books.
size :: Int -> Int
size 0 = 0
size n = n

class Sorted a where
  key :: a -> Int
""",
    """
type Side
function size
interface Sorted
 method Sorted.key
""",
)

sample(
    "shelf.tf",
    """
# Holds books.
resource "bucket" "shelf" {
  name = "a-${var.id}"

  limits {
    room = 40
  }
}
""",
    """
block resource.bucket.shelf
 key resource.bucket.shelf.name
 block resource.bucket.shelf.limits
  key resource.bucket.shelf.limits.room
""",
)
