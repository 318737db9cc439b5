// The kernel's exports. An instance belongs to one thread, and so do its globals; memory is shared.
// Nothing here allocates: callers say where input, work space and output lie.

export { count } from './bytes';
export { checksum } from './checksum';
export { setLeadingCells } from './diff/frames';
export { dropEqualPairs, pairedCount, setCompared } from './diff/pairs';
export { restoredEnd, restoreRows } from './diff/restore';
export { firstDoubtful, keyedEnd, keyRows, setRowColumns } from './diff/row-keys';
export { compareFrames, largestListed, lastIfSorted, listFrames, setValueBreaksTies } from './frame';
export { clearLookupTable, indexFrames, lookUp, prefetched, setLookupTable } from './join/lookup';
export { afterKey, matchKeys } from './join/match';
export { anyMatched, joinedEnd, nextMatch, setJoinedRows, setJoinKeys } from './join/rows';
export { nanoseconds, setDatePatterns } from './keys/date';
export { setSeed } from './keys/random';
export { setTimeZone } from './keys/time';
export { addToMerge, beginMerge, finishMerge } from './merge';
export { numberValues, rankKeys } from './numbering';
export { recordStart } from './observations';
export { emit, emitAll, setLayout } from './output';
export { beginChunk, describeChunk, encodeValues, isIndexed } from './parquet/chunk';
export { putLevels } from './parquet/hybrid';
export {
  beginLeaf,
  countValues,
  needOfLeaf,
  nextValueOfLeaf,
  readDictionary,
  setLeafBuffer,
  setLevels,
  setValues,
} from './parquet/leaf';
export { decodedEnd, decodeRows, faultyLeaf, refuseLeftovers, setNode } from './parquet/rows';
export { linkCells, shredColumn, shreddedCount } from './parquet/shred';
export { deflateSnappy, inflatedUpTo, inflateSnappy } from './parquet/snappy';
export { fault, setValueType } from './parquet/value-type';
export { putCell } from './parquet/cells';
export { countPartitions, dealFrames, pickSplitters, useSplitters } from './partition';
export { addToSort, beginSort, finishSort } from './radix';
export { findEntries, foldNumbers, foundCount, frameKeys } from './reduce/combine';
export { setMeasuring } from './reduce/measures';
export { afterFirstGroup, rowCount, rowsEnd, setResults, writeResults } from './reduce/results';
export { foldedCount, foldSorted, setSummaryLayout } from './reduce/summary';
export { absorb, createTable, tableBytes, tableFramesEnd, tableKeys } from './reduce/table';
export { setTop, trimmedCount, trimSorted } from './reduce/top';
export { scanCells, setCellTypes } from './scan/cells';
export { scanCsv, setCsvColumns, setCsvHeader } from './scan/csv';
export { lastCsvBoundary, setCsvDialect, setCsvQuoting } from './scan/csv-syntax';
export { addField, beginFields, setBucket, setColumns, setCondition, setPath } from './scan/fields';
export { isConcluded, setGuessStates } from './scan/guess';
export {
  beginScan,
  emptyRows,
  frameCount,
  framesEnd,
  largestFrame,
  recordCount,
  reduceFrames,
  setLimits,
  setLocating,
  setPayload,
} from './scan/framer';
export { setConstants } from './scan/constants';
export { arrayClosed, lastArrayBoundary, scanJsonArray, scanNdjson } from './scan/json';
export { scanLines } from './scan/lines';
export { beginLines, beginLog, notesEnd, setComment } from './scan/record';
export { setNullWords } from './scan/null-words';
export { beginSingleValue, instantOfValue, putNumberOfValue, traitsOfValue } from './scan/single-value';
export { fastRecords, setStructure } from './scratch';
export { setCsvFormatting } from './format/csv';
export { setFormatting, formattedEnd, formatFrames } from './format/rows';
export { xxh64 } from './xxh64';

/** Where the kernel's constants end, and the caller's memory begins. */
export function staticEnd(): usize {
  return __heap_base;
}
