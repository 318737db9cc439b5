// Tables of commands, each with its input and what it must give.
import tap from 'tap';
import { folderWith, spillway } from './command.mjs';

/**
 * Each case is the arguments, the text of the file `in` or several files, and the output or a pattern for the error.
 * Arguments are a list, or a string that is split at spaces. A fourth part is a pattern for the one warning.
 */
export function cases(name, list, options) {
  tap.test(name, async (t) => {
    const run = (given, input) => {
      const args = typeof given === 'string' ? given.split(' ') : given;
      const isOne = typeof input === 'string';
      return spillway(isOne ? [...args, 'in'] : args, {
        cwd: folderWith(t, isOne ? { in: input } : input),
        ...options,
      });
    };
    for (const [args, input, expected, warning] of list) {
      const result = await run(args, input);
      const title = [args].flat().join(' ');
      if (typeof expected !== 'string') t.match(result, { code: 2, stdout: /^$/, stderr: expected }, title);
      else if (!warning) t.has(result, { code: 0, stdout: expected, stderr: '' }, title);
      else {
        t.has(result, { code: 0, stdout: expected }, title);
        t.match(result.stderr, new RegExp(`^spillway: warning: .*${warning.source}.*\\n$`), title);
      }
    }
  });
}
