// Scripts that complete commands and flags in a shell. They are made from the tables of flags.

import { optionError, show } from '../base/errors.js';
import type { Flag, Usage } from './flags.js';

export interface Completed extends Pick<Usage, 'flags'> {
  name: string;
  summary: string;
}

function listedFlags({ flags }: Completed): [string, Flag][] {
  return Object.values(flags)
    .flatMap((section) => Object.entries(section))
    .filter(([, { help }]) => help);
}

/** For bash and zsh. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function quotedForFish(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

/** The lines of a `case` for the words that may follow each flag, by command. */
function choiceCases(commands: Completed[], action: (choices: readonly string[]) => string): string[] {
  return commands.flatMap((command) =>
    listedFlags(command).flatMap(([long, { choices }]) =>
      choices ? `    ${command.name}:--${long}) ${action(choices)}; return ;;` : [],
    ),
  );
}

// In each script, the command at hand is the first word, or the one after the last `then`.

function bash(commands: Completed[]): string[] {
  const offer = (words: readonly string[]): string =>
    `COMPREPLY=($(compgen -W ${quoted(words.join(' '))} -- "$word"))`;
  return [
    '_spillway() {',
    '  local word=${COMP_WORDS[COMP_CWORD]} at=1 i',
    '  for ((i = 2; i < COMP_CWORD; i++)); do [[ ${COMP_WORDS[i]} == then ]] && at=$((i + 1)); done',
    `  if ((at == COMP_CWORD)); then ${offer(commands.map(({ name }) => name))}; return; fi`,
    '  case ${COMP_WORDS[at]}:${COMP_WORDS[COMP_CWORD - 1]} in',
    ...choiceCases(commands, offer),
    '  esac',
    '  [[ $word == -* ]] || return',
    '  case ${COMP_WORDS[at]} in',
    ...commands.map(
      (command) => `    ${command.name}) ${offer(listedFlags(command).map(([long]) => `--${long}`))} ;;`,
    ),
    '  esac',
    '}',
    'complete -o default -F _spillway spillway',
  ];
}

function zsh(commands: Completed[]): string[] {
  const offer = (items: [string, string][]): string =>
    `items=(${items.map(([word, help]) => quoted(`${word}:${help}`)).join(' ')}); _describe spillway items`;
  return [
    '#compdef spillway',
    '_spillway() {',
    '  local at=2 i items',
    '  for ((i = 3; i < CURRENT; i++)); do [[ $words[i] == then ]] && at=$((i + 1)); done',
    `  if ((at == CURRENT)); then ${offer(commands.map(({ name, summary }) => [name, summary]))}; return; fi`,
    '  case ${words[at]}:${words[CURRENT-1]} in',
    ...choiceCases(commands, (choices) => `compadd ${choices.join(' ')}`),
    '  esac',
    '  [[ $PREFIX == -* ]] || { _files; return }',
    '  case $words[at] in',
    ...commands.map(
      (command) =>
        `    ${command.name}) ${offer(listedFlags(command).map(([long, { help }]) => [`--${long}`, help!]))} ;;`,
    ),
    '  esac',
    '}',
    'if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _spillway; else compdef _spillway spillway; fi',
  ];
}

function fish(commands: Completed[]): string[] {
  const complete = (name: string, words: (string | false | undefined)[]): string =>
    ['complete -c spillway -n', quotedForFish(`__spillway_is "${name}"`), ...words.filter(Boolean)].join(' ');
  return [
    'function __spillway_is',
    '  set -l words (commandline -opc)',
    '  set -l at 2',
    '  for i in (seq (count $words)); test "$words[$i]" = then; and set at (math $i + 1); end',
    '  test "$words[$at]" = "$argv[1]"',
    'end',
    ...commands.map(({ name, summary }) => complete('', ['-f -a', name, '-d', quotedForFish(summary)])),
    ...commands.flatMap((command) =>
      listedFlags(command).map(([long, { short, value, optional, choices, help }]) =>
        complete(command.name, [
          `-l ${long}`,
          short && `-s ${short}`,
          choices ? `-x -a ${quotedForFish(choices.join(' '))}` : value && !optional && '-r',
          `-d ${quotedForFish(help!)}`,
        ]),
      ),
    ),
  ];
}

const SHELLS = new Map(Object.entries({ bash, zsh, fish }));

export function completionFor([shell, extra]: string[], commands: Completed[]): string {
  const script = extra === undefined && SHELLS.get(shell);
  if (script) return `${script(commands).join('\n')}\n`;
  const given = shell === undefined || shell === '--help' ? '' : `, but got ${show(extra ?? shell)}`;
  throw optionError(
    `completion takes bash, zsh or fish${given}; load it as in: source <(spillway completion bash)`,
  );
}
