// Paths into objects, such as `user.id` and `tags.0`.

/** The path of a row itself. */
export const WHOLE_ROW = '';

/** A class's getter counts. What every object inherits, such as `constructor`, does not. */
function hasMember(object: object, name: string): boolean {
  return name in object && (Object.hasOwn(object, name) || !(name in Object.prototype));
}

export function memberOf(object: object, name: string): unknown {
  const value = (object as Record<string, unknown>)[name];
  return typeof value === 'string' || typeof value === 'number' || hasMember(object, name)
    ? value
    : undefined;
}

/** The number of the longest name that a path starts with, and the rest of the path. */
export function holderOf(names: string[], path: string): [number: number, rest: string] | undefined {
  for (let dot = path.length; dot > 0 && (dot = path.lastIndexOf('.', dot - 1)) > 0;) {
    const number = names.indexOf(path.slice(0, dot));
    if (number >= 0) return [number, path.slice(dot + 1)];
  }
  return undefined;
}

/** The value at a path with dots. A member whose own name has a dot wins, the longest name first. */
export function valueAt(item: unknown, path: string): unknown {
  if (typeof item !== 'object' || item === null) return undefined;
  let value = memberOf(item, path);
  for (
    let dot = path.length;
    value === undefined && dot > 0 && (dot = path.lastIndexOf('.', dot - 1)) >= 0;
  ) {
    value = valueAt(memberOf(item, path.slice(0, dot)), path.slice(dot + 1));
  }
  return value;
}

/** As an assignment, but a member named __proto__ is one like any other. */
export function setMember(object: object, name: string, value: unknown): void {
  Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
}
