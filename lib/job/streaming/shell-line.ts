// Lets a command name a script that has no run bit, as Hadoop does for one that is shipped with -file.

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { KiB } from '../../base/options.js';

export interface ShellLine {
  /** As the user gave it, for messages. */
  line: string;
  /** For the shell. */
  script: string;
}

const QUOTED = String.raw`'[^']*'|"(?:\\.|[^"\\])*"|\\.`;

/** A word in the place of a command, which is captured; or quoted text elsewhere, in which no command starts. */
const COMMAND_WORD = new RegExp(
  String.raw`(?<=(?:^|[|;(\n]|[^<>]&)\s*(?:\w+=\w*\s+)*)((?:[^\s|;&()<>'"\\=]|${QUOTED})+)(?![^\s|;&)<>])|${QUOTED}`,
  'gs',
);

export function shellQuoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The start of a regular file that cannot be run as it is. */
function headOfScript(path: string): string | undefined {
  try {
    const stats = fs.statSync(path);
    if (!stats.isFile() || stats.mode & fs.constants.S_IXUSR) return undefined;
    const head = Buffer.alloc(KiB);
    const fd = fs.openSync(path, 'r');
    const count = fs.readSync(fd, head);
    fs.closeSync(fd);
    return head.toString('utf8', 0, count);
  } catch {
    // The shell will say what is wrong with it.
    return undefined;
  }
}

function isKnownToShell(name: string): boolean {
  const { stdout } = spawnSync('/bin/sh', ['-c', 'command -v -- "$1"', 'sh', name], { encoding: 'utf8' });
  const found = stdout?.trim() ?? '';
  // Some shells also name a file on the PATH that they could not run.
  return found !== '' && !(found.includes('/') && headOfScript(found) !== undefined);
}

/** The script's interpreter and then the script, as the system would have run them. The file stays as it is. */
function runnable(word: string): string {
  const path = word.replace(/^(['"])(.*)\1$/s, '$2');
  const head = headOfScript(path);
  if (head === undefined || head.includes('\0') || (!path.includes('/') && isKnownToShell(path))) return word;
  const [, interpreter = '/bin/sh', argument] =
    /^\ufeff?#![ \t]*(\S+)[ \t]*(.*?)[ \t]*$/m.exec(head.split('\n')[0]) ?? [];
  return [interpreter, argument, path.includes('/') ? path : `./${path}`]
    .filter(Boolean)
    .map(shellQuoted)
    .join(' ');
}

export function shellLineOf(line: string): ShellLine {
  return {
    line,
    script: line.replace(COMMAND_WORD, (whole, word?: string) => (word ? runnable(word) : whole)),
  };
}
