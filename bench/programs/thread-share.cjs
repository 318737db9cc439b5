// Preloaded into Spillway. At exit, it writes how many seconds of CPU time its threads had to a temp file.
// Only Linux tells. The first number of a thread's `schedstat` is its time on a processor, in nanoseconds.
const fs = require('node:fs');

const TASKS = '/proc/self/task';
const threadIds = () => fs.readdirSync(TASKS);

function timeOf(id) {
  try {
    return parseFloat(fs.readFileSync(`${TASKS}/${id}/schedstat`, 'utf8')) / 1e9;
  } catch {
    // The thread has just ended.
    return 0;
  }
}

function watch() {
  const ofV8 = threadIds();
  // Node starts its pool of threads for files at their first use. All later threads are workers.
  fs.access(__filename, () => {});
  const known = threadIds();
  const ofPool = known.filter((id) => !ofV8.includes(id));
  let workers;

  // A worker's time is gone once it has ended.
  process.on('worker', (worker) => {
    const { terminate } = worker;
    worker.terminate = () => {
      workers ??= threadIds()
        .filter((id) => !known.includes(id))
        .map(timeOf);
      return terminate.call(worker);
    };
  });
  process.on('exit', () => {
    const { user, system } = process.cpuUsage();
    const writer = ofPool.reduce((sum, id) => sum + timeOf(id), 0);
    const times = { total: (user + system) / 1e6, caller: timeOf(process.pid), writer, workers };
    fs.writeFileSync(`${process.env.TMPDIR}/threads`, JSON.stringify(times));
  });
}

// A job's threads preload this too.
if (
  fs.existsSync(`${TASKS}/${process.pid}/schedstat`) &&
  fs.readlinkSync('/proc/thread-self').endsWith(`/${process.pid}`)
)
  watch();
