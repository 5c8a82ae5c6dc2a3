import { foldName, parentOf } from './paths';

/** Linux gives up after as many. */
const MOST_HOPS = 40;
const MOST_TARGET_BYTES = 1024;
/** Bounds the work that one link in a manifest can cause. */
const MOST_STEPS = 256;

/** Windows takes a backslash for a separator, a colon for a drive, and `.. ` for the parent folder. */
const NOT_RELATIVE = /^\/|^$|[\\:\p{Cc}\p{Cs}]|(^|\/)\.[. ]* \.*(\/|$)/u;

/**
 * Where a link leads, as a path inside the folder, following every link on the way. Undefined if it leaves the folder
 * at any point, or loops. `targetAt` gives the target of the link at a path, if there is one.
 */
export function resolveLink(link: string, targetAt: (path: string) => string | undefined): string | undefined {
  const ahead = link.split('/').reverse();
  let reached = '';
  let hops = 0;
  let steps = 0;
  for (let part = ahead.pop(); part !== undefined; part = ahead.pop()) {
    if (++steps > MOST_STEPS) return undefined;
    if (part === '' || part === '.') continue;
    if (part === '..') {
      if (reached === '') return undefined;
      reached = parentOf(reached);
      continue;
    }
    const next = reached ? `${reached}/${part}` : part;
    const target = targetAt(next);
    if (target === undefined) reached = next;
    else if (++hops > MOST_HOPS || NOT_RELATIVE.test(target) || Buffer.byteLength(target) > MOST_TARGET_BYTES) return;
    else ahead.push(...target.split('/').reverse());
  }
  return reached;
}

/** The links that don't resolve inside their folder, be it on a disk that ignores case or on one that doesn't. */
export function escapingLinks(targets: ReadonlyMap<string, string>): string[] {
  const folded = new Map([...targets].map(([link, target]) => [foldName(link), target]));
  const lookups = [(path: string) => targets.get(path), (path: string) => folded.get(foldName(path))];
  return [...targets.keys()].filter((link) => lookups.some((targetAt) => resolveLink(link, targetAt) === undefined));
}
