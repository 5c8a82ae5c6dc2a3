import { existsSync } from 'node:fs';
import * as z from 'zod';
import { type Preferences, Settings } from '../settings/schema';
import { misuse } from '../system/errors';
import { existingFolder, makeDestination } from '../system/files';
import type { Document } from '../system/json';
import { claimStore, type StorePlace, storePlaceOf } from './identity';
import { listRefs } from './record';

export const Configured = Settings.extend({
  leftBehind: z.string().optional().describe('The former store, if it still holds transfers'),
});

/** Adopts the store in another folder, or starts one there. Returns the old folder if transfers stay in it. */
function changeStore(from: string, to: StorePlace): string | undefined {
  const leftBehind = from !== to.root && listRefs({ root: from }).length > 0 ? from : undefined;
  if (leftBehind && !existsSync(to.root)) {
    throw misuse('store-not-moved', `The transfers in ${from} would be left behind.`, {
      fix: `Move that folder to ${to.root} first, or create ${to.root} to start an empty store there.`,
      params: { from, to: to.root },
    });
  }
  // With the old store gone, a folder that isn't there is a typo or an unplugged drive.
  if (!existsSync(from)) existingFolder(to.root);
  if (existsSync(to.root)) makeDestination(to.root);
  claimStore(to);
  return leftBehind;
}

export function configure(
  { settings, env }: { settings: Document<Settings>; env: NodeJS.ProcessEnv },
  changes: Partial<Preferences>,
): Promise<z.infer<typeof Configured>> {
  return settings.update((draft) => {
    const given = Object.entries<unknown>(changes).filter(([, value]) => value !== undefined);
    for (const folder of changes.watch ?? []) if (!draft.watch.includes(folder)) existingFolder(folder);
    const { root: from } = storePlaceOf(env, draft);
    Object.assign(draft, Object.fromEntries(given));
    const leftBehind = changes.store && changeStore(from, storePlaceOf(env, draft));
    return { ...draft, ...(leftBehind && { leftBehind }) };
  });
}
