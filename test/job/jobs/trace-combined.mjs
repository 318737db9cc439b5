import trace from './trace.mjs';

// Associative, but not commutative, so it shows the order of arrival.
export default { ...trace, combine: (a, b) => `${a}|${b}` };
