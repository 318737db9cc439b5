// Preloaded into Spillway. At exit, it writes the main thread's share of the process's CPU time to a temp file.
const fs = require('node:fs');

// Only Linux has it. Its first number is the thread's time on a processor, in nanoseconds.
const STATS = `/proc/self/task/${process.pid}/schedstat`;

process.on('exit', () => {
  if (!fs.existsSync(STATS)) return;
  const { user, system } = process.cpuUsage();
  const share = parseFloat(fs.readFileSync(STATS, 'utf8')) / 1000 / (user + system);
  fs.writeFileSync(`${process.env.TMPDIR}/share`, `${share}`);
});
