// Finds Spark, and compiles the driver with the Scala compiler that every Spark comes with.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ioError, optionError, SpillwayError } from '../../base/errors.js';
import { stagingPath, unstage } from '../../io/staging.js';

const HOW_TO_GET =
  'get it from https://spark.apache.org/downloads.html or with pip install pyspark (it needs Java 17), and set SPARK_HOME or put spark-submit on PATH';

/** The path of spark-submit. */
export function findSpark(): string {
  const { SPARK_HOME: home, PATH: path = '' } = process.env;
  const folders = home ? [join(home, 'bin')] : path.split(delimiter).filter(Boolean);
  const found = folders.map((folder) => join(folder, 'spark-submit')).find((file) => fs.existsSync(file));
  if (found) return fs.realpathSync(found);
  throw optionError(
    `${home ? `SPARK_HOME is ${home}, but has no bin/spark-submit` : 'Spark was not found'}; ${HOW_TO_GET}`,
  );
}

function driverSources(): string[] {
  const folder = fileURLToPath(new URL('../../../lib/job/spark/scala', import.meta.url));
  return fs
    .readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
}

/** Where the driver for this Spark is kept between runs. */
export function driverJar(submit: string): string {
  const hash = createHash('sha256').update(`${submit} ${fs.statSync(submit).ctimeMs}`);
  for (const source of driverSources()) hash.update(fs.readFileSync(source));
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  return join(cache, 'spillway', `driver-${hash.digest('hex').slice(0, 16)}.jar`);
}

export async function compileDriver(submit: string, jar: string, signal: AbortSignal): Promise<void> {
  if (fs.existsSync(jar)) return;
  const staging = stagingPath(jar);
  const compiled = join(staging, 'driver.jar');
  try {
    try {
      fs.mkdirSync(staging, { recursive: true });
    } catch (cause) {
      throw ioError(`write ${dirname(jar)} (set XDG_CACHE_HOME to choose another folder)`, cause);
    }
    // The compiler is done before the JVM's optimizer would have paid for itself.
    const env = {
      ...process.env,
      JAVA_TOOL_OPTIONS: `-XX:TieredStopAtLevel=1 ${process.env.JAVA_TOOL_OPTIONS ?? ''}`,
    };
    const args = ['scala.tools.nsc.Main', '-usejavacp', '-nowarn', '-d', compiled, ...driverSources()];
    await promisify(execFile)(join(dirname(submit), 'spark-class'), args, { signal, env }).catch(
      (cause: Error & { stdout?: string; stderr?: string }) => {
        const said = `${cause.stderr ?? ''}${cause.stdout ?? ''}`.trim() || cause.message;
        throw new SpillwayError(
          'ERR_SPILLWAY_SPARK',
          `Spark cannot compile the driver; check that ${submit} --version works:\n${said}`,
          { cause },
        );
      },
    );
    fs.renameSync(compiled, jar);
  } finally {
    unstage(staging);
  }
}
