import tap from 'tap';
import { cpuQuota } from '../dist/base/system.js';
import { defaultThreads } from '../dist/cli/common-flags.js';

const quotaWith = (groups, files) =>
  cpuQuota((path) =>
    path === '/proc/self/cgroup' ? groups : (files[path.replace('/sys/fs/cgroup/', '')] ?? ''),
  );

tap.test("a container's CPU quota is the least of those above the process", async (t) => {
  t.equal(quotaWith('0::/\n', { 'cpu.max': '150000 100000\n' }), 1.5);
  t.equal(quotaWith('0::/a/b\n', { 'a/cpu.max': '200000 100000\n', 'a/b/cpu.max': 'max 100000\n' }), 2);
  const first = { 'cpu/cpu.cfs_quota_us': '50000\n', 'cpu/cpu.cfs_period_us': '100000\n' };
  t.equal(quotaWith('5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n0::/\n', first), 0.5);
  t.equal(quotaWith('4:cpu:/\n', { ...first, 'cpu/cpu.cfs_quota_us': '-1\n' }), Infinity);
  t.equal(quotaWith('', {}), Infinity);
});

tap.test('by default each core has a thread, as far as the budget affords', async (t) => {
  const threads = (cores, megabytes) => defaultThreads(cores, megabytes * 2 ** 20);
  t.strictSame(
    [threads(2, 256), threads(12, 256), threads(64, 256), threads(64, 1024), threads(8, 8)],
    [2, 12, 16, 64, 4],
  );
});
