// A real Spark cluster on loopback: a master and two workers with one core each.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { ROOT } from '../support/command.mjs';

const VERSION = process.env.SPARK_VERSION ?? '4.1.2';
const HOST = '127.0.0.1';
const INSTALL_FOLDER = join(ROOT, 'node_modules/.cache', `spark-${VERSION}`);

const INSTALLERS = [
  [
    'micromamba',
    'create',
    '-y',
    '-q',
    '-p',
    INSTALL_FOLDER,
    '-c',
    'conda-forge',
    '--no-deps',
    `pyspark=${VERSION}`,
  ],
  ['python3', '-m', 'pip', 'install', '-q', '--no-deps', '--target', INSTALL_FOLDER, `pyspark==${VERSION}`],
];

const DEFAULTS = {
  'spark.driver.host': HOST,
  'spark.driver.bindAddress': HOST,
  'spark.ui.enabled': false,
  'spark.master.rest.enabled': false,
  'spark.executor.memory': '512m',
};

const isSpark = (home) => fs.existsSync(join(home, 'jars')) && fs.existsSync(join(home, 'bin/spark-class'));

/** SPARK_HOME or a Spark on PATH, unless SPARK_VERSION is set, or else one that is installed under node_modules. */
export function sparkHome() {
  if (spawnSync('java', ['-version']).error && !process.env.JAVA_HOME)
    throw new Error('Spark needs Java 17 or later; install a JDK');
  const installed = join(INSTALL_FOLDER, 'pyspark');
  const present = [process.env.SPARK_HOME ?? [], process.env.PATH.split(delimiter).map(dirname)].flat();
  const found = [...(process.env.SPARK_VERSION ? [] : present), installed].find(isSpark);
  if (found) return found;
  for (const [program, ...args] of INSTALLERS) {
    console.error(`installing Spark ${VERSION} with ${program}`);
    const { status } = spawnSync(program, args, { stdio: ['ignore', 2, 2] });
    if (status === 0 && isSpark(installed)) return installed;
    fs.rmSync(INSTALL_FOLDER, { recursive: true, force: true });
  }
  throw new Error('cannot install Spark; set SPARK_HOME, or install micromamba or pip');
}

async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Gives the environment in which commands find the cluster. It is stopped when this process exits. */
export async function startCluster(more = {}) {
  const home = sparkHome();
  const folder = fs.mkdtempSync(join(tmpdir(), 'spillway-cluster-'));
  const port = await freePort();
  const master = `spark://${HOST}:${port}`;
  const conf = Object.entries({ ...DEFAULTS, 'spark.master': master }).map((entry) => `${entry.join(' ')}\n`);
  fs.writeFileSync(join(folder, 'spark-defaults.conf'), conf.join(''));
  const env = {
    SPARK_HOME: home,
    SPARK_MASTER: master,
    SPARK_CONF_DIR: folder,
    SPARK_LOCAL_DIRS: folder,
    SPARK_LOCAL_IP: HOST,
    SPARK_LOCAL_HOSTNAME: HOST,
    XDG_CACHE_HOME: folder,
    NODE_EXTRA_CA_CERTS: undefined,
    PATH: dirname(process.execPath) + delimiter + process.env.PATH,
    LC_ALL: 'C.UTF-8',
    ...more,
  };

  // Each leads a process group, which its executors and their tasks are in.
  const daemons = [];
  process.on('exit', () => {
    for (const { pid, exitCode, signalCode } of daemons)
      if (exitCode === null && !signalCode) process.kill(-pid, 'SIGKILL');
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

  function start(name, args, ready) {
    const argv = [`org.apache.spark.deploy.${name}`, '--host', HOST, '--webui-port', '0', ...args];
    const child = spawn(join(home, 'bin/spark-class'), argv, {
      env: { ...process.env, ...env },
      stdio: ['ignore', 'ignore', 'pipe'],
      detached: true,
    });
    daemons.push(child);
    let log = '';
    return new Promise((resolve, reject) => {
      createInterface({ input: child.stderr }).on('line', (line) =>
        ready.test(line) ? resolve() : (log = `${log.slice(-4000)}\n${line}`),
      );
      child.on('error', reject).on('close', () => reject(new Error(`Spark's ${name} ended:${log}`)));
    });
  }

  await start('master.Master', ['--port', `${port}`], /New state: ALIVE/);
  const worker = (name) =>
    start(
      'worker.Worker',
      ['-c', '1', '-m', '1g', '-d', join(folder, name), master],
      /Successfully registered/,
    );
  await Promise.all([worker('first'), worker('second')]);
  return env;
}
