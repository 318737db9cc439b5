// What the kernel and its wrapper agree on about Parquet. Both TypeScript and AssemblyScript compile this file.

/** What the bytes of a PLAIN value mean. */
export enum Logical {
  /** One byte, which a page packs into a bit. */
  Boolean,
  Integer,
  Unsigned,
  /** In an INT32 or an INT64. */
  Decimal,
  /** In any number of bytes, the highest first. */
  LongDecimal,
  Double,
  Float,
  Half,
  Date,
  Time,
  Timestamp,
  Int96,
  Text,
  Json,
  Binary,
  Uuid,
  Interval,
}

/** How the values of a page lie after its levels. */
export enum Coding {
  Plain,
  /** A byte for their width, and then the hybrid. */
  Indexes,
  /** These two are for booleans, which index a dictionary of false and true. */
  Bits,
  Runs,
}

/** A level is one byte. */
export const MAX_LEVEL = 255;

/** The room that the state of a leaf, a node and a chunk takes. */
export const LEAF_SIZE = 256;
export const NODE_SIZE = 48;
export const CHUNK_SIZE = 320;

/** A frame is written from two lists of nodes, each of which gives one cell. */
export enum NodeKind {
  /** Its label is the cell. */
  Constant,
  Place,
  /** A cell that holds the cells of its children. */
  Record,
  Scalar,
  List,
  /** Its children are a key and a value. */
  Map,
  /** The label of each child is its name as JSON, and a colon. */
  Struct,
}

/** What a leaf lacks to give its next row. */
export enum Need {
  Nothing,
  Page,
  /** More of its page's PLAIN values. */
  Values,
  Room,
}

/** What is wrong with a column. */
export enum Fault {
  None,
  PageEnds,
  BadLevel,
  BadIndex,
  BadValue,
  BadText,
  TooFewValues,
  TooManyValues,
}

/** Which cells the kernel may take for a column that is written. It leaves the column of a page with any other to JavaScript. */
export enum Takes {
  Nothing,
  /** Those of the type's own kind, in their plainest spelling. */
  Plain = 1,
  /** For text: numbers and booleans too. */
  AnyScalar = 2,
  /** For text: of a `CellKind.Original`, what the file had. */
  Originals = 4,
}

/** The cells of one position are a list of `| row | address of the cell | next link |`, as three u32le. */
export const LINK_SIZE = 12;

/** How the bounds of a chunk are found. */
export enum Order {
  None,
  Signed,
  Unsigned,
  Floating,
  Bytes,
  SignedBytes,
}

/** A bound keeps this many bytes. One that has them all may have had more. */
export const KEPT_BOUND = 65;

/** Snappy's hash table. */
export const SNAPPY_WORK = 1 << 15;
