import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { configDirOf, storeDirOf } from '../settings/places';
import type { Settings } from '../settings/schema';
import { misuse, notYet } from '../system/errors';
import { ifWritable, makeFolder, syncFolder, unlessMissing } from '../system/files';
import { readJsonIfValid, writeJson } from '../system/json';

/*
 * A store names its owner in `store.json`, and a home remembers in `home.json` where it last saw its store. So a store
 * that was moved, or whose drive is unplugged, is missed and not made again, and two homes never share one.
 */
const Home = z.object({ id: z.string(), store: z.string().optional() });
const Owner = z.object({ home: z.string(), name: z.string() });

export interface StorePlace {
  configDir: string;
  root: string;
  /** This side's name, for another home to say whose store it has found. */
  name: string;
  /** The user chose this folder, so only `configure` may start a store in it. */
  isChosen: boolean;
}

export const storePlaceOf = (env: NodeJS.ProcessEnv, settings: Settings): StorePlace => ({
  configDir: configDirOf(env),
  root: storeDirOf(env, settings),
  name: settings.name,
  isChosen: settings.store !== undefined,
});

const homeFile = (configDir: string) => path.join(configDir, 'home.json');
const ownerFile = (root: string) => path.join(root, 'store.json');

/** A new home's ID follows from where it is, so that racing processes agree on it, and a reinstall gets its store back. */
function readHome(configDir: string): z.infer<typeof Home> {
  const newId = () => createHash('sha256').update(`${hostname()}\n${configDir}`).digest('hex').slice(0, 32);
  return readJsonIfValid(homeFile(configDir), Home) ?? { id: newId() };
}

/** Stores of format 1 name no owner. */
const looksLikeStore = (root: string) =>
  ['inbox', 'outbox', 'quarantine', 'deleted', '.index', '.work'].some((name) => existsSync(path.join(root, name)));

/** Makes the folder this home's store, unless it is another's. */
export function claimStore({ configDir, root, name }: StorePlace): void {
  const home = readHome(configDir);
  const owner = readJsonIfValid(ownerFile(root), Owner);
  if (owner && owner.home !== home.id) {
    throw misuse('store-foreign', `${root} is the store of another Waybill, called ${owner.name}.`, {
      fix: `Choose another folder with \`waybill config store DIR\`. If that Waybill is gone, delete ${ownerFile(root)} and choose this one again.`,
      params: { folder: root, name: owner.name, file: ownerFile(root) },
    });
  }
  if (makeFolder(root)) syncFolder(path.dirname(root));
  const write = () => {
    if (owner?.name !== name) writeJson(ownerFile(root), { home: home.id, name });
    if (home.store === root) return;
    syncFolder(root);
    writeJson(homeFile(configDir), { id: home.id, store: root });
  };
  // A store on a full or read-only disk can still be read.
  if (owner || looksLikeStore(root)) ifWritable(write);
  else write();
}

function stampOf(root: string): string | undefined {
  const stats = unlessMissing(() => statSync(ownerFile(root)));
  return stats && [root, stats.ino, stats.mtimeMs].join();
}

/** By config folder, the owner's file as it was when last read. */
const accepted = new Map<string, string | undefined>();

/** Throws unless the store is there and is this home's. It costs one `stat`, once the store has been seen. */
export function requireStore(place: StorePlace): void {
  const { configDir, root, isChosen } = place;
  const stamp = stampOf(root);
  if (stamp && stamp === accepted.get(configDir)) return;
  const mustExist = readHome(configDir).store === root || (isChosen && !looksLikeStore(root));
  // Checked again, since another process may have made it just now.
  if (mustExist && !stampOf(root)) {
    throw notYet('store-missing', `The store is not in ${root}.`, {
      fix: 'Connect its drive, or say where it is now with `waybill config store DIR`. An empty folder there starts a new store.',
      params: { folder: root },
    });
  }
  claimStore(place);
  accepted.set(configDir, stampOf(root));
}
