import { existsSync } from 'node:fs';
import type { Engine } from '../engine';
import { storeDirOf } from '../settings/places';
import type { Preferences, Settings } from '../settings/schema';
import { misuse } from '../system/errors';
import { existingFolder } from '../system/files';
import { listRefs } from './record';

export function configure(engine: Engine, changes: Partial<Preferences>): Promise<Settings> {
  return engine.settings.update((draft) => {
    const given = Object.entries<unknown>(changes).filter(([, value]) => value !== undefined);
    for (const folder of changes.watch ?? []) if (!draft.watch.includes(folder)) existingFolder(folder);
    const from = engine.store();
    Object.assign(draft, Object.fromEntries(given));
    const to = storeDirOf(engine.env, draft);
    if (to !== from.root && !existsSync(to) && listRefs(from).length > 0) {
      throw misuse('store-not-moved', `The transfers in ${from.root} would be left behind.`, {
        fix: `Move that folder to ${to} first, or create ${to} to start an empty store there.`,
        params: { from: from.root, to },
      });
    }
    return draft;
  });
}
