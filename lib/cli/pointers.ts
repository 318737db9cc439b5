// What to type for the verbs of other tools.

export const POINTERS: [verbs: string, instead: string][] = [
  ['head limit take slice', 'cat --limit 10 FILE'],
  ['tail', 'window --agg n=row_number FILE then sort --by n:desc --limit 10 then sort --by n --drop n'],
  ['stats summary summarize info schema headers columns inspect', 'describe FILE'],
  ['uniq unique distinct dedup dedupe', 'sort --by KEY -u FILE'],
  ['filter where grep search', `cat --where 'amount > 100' FILE`],
  ['select cut project', 'cat --select NAME,NEW=OLD FILE'],
  ['drop', 'cat --drop NAME FILE'],
  ['rename', 'cat --rename NEW=OLD FILE'],
  ['put set map mutate', `cat --set 'gross=amount * 1.25' FILE`],
  ['count wc', 'group FILE'],
  ['freq frequency count-distinct', 'group --by KEY FILE then sort --by count:desc'],
  ['agg aggregate groupby stats1 sum', 'group --by KEY --agg sum:amount FILE'],
  ['top', 'sort --by amount:desc --limit 10 FILE'],
  ['sample shuffle shuf', 'sort --shuffle --limit 10 FILE'],
  ['hist histogram', 'group --by amount:bin=10 --to bars FILE'],
  ['convert to', 'cat --to ndjson FILE'],
  ['view show table print', 'cat --to table FILE'],
  ['explode unnest nest', 'cat --explode PATH FILE'],
  ['flatten', 'cat --flatten FILE'],
  ['melt reshape', 'unpivot --keep KEY FILE'],
  ['crosstab', 'pivot --by KEY --on KEY FILE'],
  ['rank step fill rolling', 'window --by KEY --agg rank,sum:amount:running FILE'],
  ['concat union', 'cat --union FILE FILE'],
  ['partition', 'split --by KEY -o DIR FILE'],
  ['compare', 'diff --on KEY OLD NEW'],
];

export function pointerFor(verb: string): string | undefined {
  return POINTERS.find(([verbs]) => verbs.split(' ').includes(verb.toLowerCase()))?.[1];
}
