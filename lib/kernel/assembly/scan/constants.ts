// Texts that hold for every record of a scan: the columns that a file's folders give it.

/** The address of each text, and then that of the last one's end. */
let table: usize = 0;
export let constantCount: u32 = 0;

export function setConstants(start: usize, count: u32): void {
  table = start;
  constantCount = count;
}

/** @inline */
export function startOfConstant(i: u32): usize {
  return load<usize>(table + 4 * i);
}

/** @inline */
export function endOfConstant(i: u32): usize {
  return startOfConstant(i + 1);
}
