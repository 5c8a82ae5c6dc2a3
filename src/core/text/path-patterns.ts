/**
 * Whether any pattern matches whole parts of a path. Patterns are written with `/` in lower case, and hold for
 * either separator and any case, since Windows and macOS open `.SSH` as `.ssh`.
 */
export function matching(patterns: RegExp[]): (path: string) => boolean {
  const any = new RegExp(`(?:^|/)(?:${patterns.map(({ source }) => source).join('|')})(?:/|$)`, 'i');
  return (path) => any.test(path.replaceAll('\\', '/'));
}
