// Peak RSS allowed, in bytes, with `-S 64M` and two threads.

const BUDGET = 64 * 2 ** 20;
const MB = 1e6;

export const BYTE_PATH = BUDGET + 100 * MB;
export const OBJECT_PATH = BUDGET + 150 * MB;
export const JOB = BUDGET + 200 * MB;
