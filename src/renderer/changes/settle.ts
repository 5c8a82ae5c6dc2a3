import type { FileChange } from '../../main/ipc/file-changes';
import { unsentWork } from '../state/unsent';

export type Side = 'mine' | 'theirs' | 'both';

/** The side chosen for each place in each file that conflicts, and the conflict that was on show then. */
export type Settlement = Partial<Record<string, { fingerprint?: string; sides: (Side | undefined)[] }>>;

export const settlements = unsentWork<Settlement>('settlements');

/** One entry for each place, or one for the whole file. A choice is void once the file has been edited. */
export function sidesOf(settlement: Settlement, { path, fingerprint, regionCount }: FileChange) {
  const chosen = Object.hasOwn(settlement, path) ? settlement[path] : undefined;
  const sides = chosen && chosen.fingerprint === fingerprint ? chosen.sides : [];
  return Array.from({ length: regionCount || 1 }, (_, index) => sides[index]);
}

/** How many choices are still to be made in these files. */
export const openPlaces = (settlement: Settlement, files: FileChange[]) =>
  files.flatMap((file) => sidesOf(settlement, file)).filter((side) => !side).length;

/** Chooses a side for one place in a file, or without `place` for every one that is still open. */
export function settle(id: string, files: FileChange[], side: Side, place?: number): void {
  const before = settlements.get(id) ?? {};
  const chosen = files.map((file) => {
    const sides = sidesOf(before, file).map((was, index) =>
      index === place ? side : place === undefined ? (was ?? side) : was,
    );
    return [file.path, { fingerprint: file.fingerprint, sides }] as const;
  });
  settlements.set(id, { ...before, ...Object.fromEntries(chosen) });
}

/** The choices, as `apply` takes them. */
export function choicesOf(settlement: Settlement, conflicts: FileChange[]) {
  const chosen = conflicts.map((file) => ({ ...file, sides: sidesOf(settlement, file).flatMap((side) => side ?? []) }));
  const whole = (side: Side) => chosen.filter(({ regionCount, sides }) => !regionCount && sides[0] === side);
  return {
    theirs: whole('theirs').map(({ path }) => path),
    mine: whole('mine').map(({ path }) => path),
    choices: Object.fromEntries(chosen.flatMap(({ path, regionCount, sides }) => (regionCount ? [[path, sides]] : []))),
    seen: Object.fromEntries(chosen.flatMap(({ path, fingerprint }) => (fingerprint ? [[path, fingerprint]] : []))),
  };
}
