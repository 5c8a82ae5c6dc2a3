import path from 'node:path';
import { fullPath, namesIn } from '../core/system/files';

const WILDCARD = /[*?]/;

/**
 * cmd and PowerShell leave `*.md` to the program. No name on Windows has a `*` or a `?`, so there these can only be
 * wildcards, while brackets stay what they are. A pattern that matches nothing is kept, to be reported as missing.
 */
export function expandWildcards(paths: string[], platform = process.platform): string[] {
  if (platform !== 'win32') return paths;
  return paths.flatMap((typed) => {
    const found = matchesOf(typed);
    return found.length > 0 ? found : typed;
  });
}

function matchesOf(typed: string): string[] {
  // The root may be `\\?\C:\`.
  if (!WILDCARD.test(typed.slice(path.parse(typed).root.length))) return [typed];
  const part = path.basename(typed);
  const source = part.replace(/[^*?\w]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16) ?? ''}}`);
  // `*.*` has always meant every name there, with a dot or without.
  const pattern = new RegExp(`^${part === '*.*' ? '.*' : source.replaceAll('?', '.').replace(/\*+/g, '.*')}$`, 'iu');
  // As in other shells, a wildcard passes over `.env` and `.git` unless the dot is typed.
  const matches = (name: string) => pattern.test(name) && (part.startsWith('.') || !name.startsWith('.'));
  return matchesOf(path.dirname(typed)).flatMap((folder) =>
    namesIn(fullPath(folder))
      .filter(matches)
      .sort()
      .map((name) => path.join(folder, name)),
  );
}
