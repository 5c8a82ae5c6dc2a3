import type { Dirent } from 'node:fs';
import { listingOf } from '../system/links';
import { isGitName } from './decide';
import type { Guard } from './guard';
import type { IgnoreRules } from './ignore-rules';
import { childOf, type Item } from './roots';

/** A shared folder may be a whole disk, and is searched for every request. A walk notes further links as it meets them. */
const MOST_FOLDERS = 2000;

/** The entries of folders, by each folder's real path. */
export type Listings = Map<string, Dirent[]>;

/**
 * Tells the guard of a folder's links, nearest first, before any of its files is judged. `web/.env` makes its target a
 * secret even if that comes earlier in a walk, or is all that was asked for. What it lists is added to `listings`.
 */
export function noteNearestLinks(top: Item, rules: IgnoreRules, guard: Guard, listings: Listings): void {
  const folders = [top];
  for (const folder of folders) {
    // The walk reports a folder that can't be listed, if it was to be sent.
    const entries = listingOf(folder.source);
    if (entries) listings.set(folder.source, entries);
    for (const entry of entries ?? []) {
      if (entry.isSymbolicLink()) guard.noteLink(childOf(folder, entry.name));
      if (!entry.isDirectory() || isGitName(entry.name) || folders.length === MOST_FOLDERS) continue;
      const inner = childOf(folder, entry.name);
      if (!rules.ignores(inner.source, true)) folders.push(inner);
    }
  }
}
