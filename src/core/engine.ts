import type { KeyObject } from 'node:crypto';
import path from 'node:path';
import { directHome } from './peers/direct';
import { loadKey, loadTrust, type Trust } from './peers/trust';
import { loadSettings } from './settings/load';
import { configDirOf, keyFileOf, runDirOf, secretsDirOf } from './settings/places';
import type { Settings, Via } from './settings/schema';
import { type Bus, openBus } from './store/bus';
import { requireStore, storePlaceOf } from './store/identity';
import { openStore, type Store } from './store/store';
import { type Document, openDocument } from './system/json';
import { type Log, openLog } from './system/log';
import { createScheduler, type Scheduler } from './system/scheduler';
import { createTransports } from './transport';
import { type Direct, openDirect } from './transport/direct';
import { connectTailscale, type Tailscale } from './transport/tailscale/tailscale';
import type { Transport } from './transport/transport';

/** What every operation works with. It keeps no state that matters: any number of engines may share one home. */
export interface Engine {
  env: NodeJS.ProcessEnv;
  configDir: string;
  settings: Document<Settings>;
  trust: Document<Trust>;
  key: () => KeyObject;
  store: () => Store;
  tailscale: Tailscale;
  transports: Record<Via, Transport>;
  /** Besides being a transport, the direct route listens and calls. */
  direct: Direct;
  bus: Bus;
  /** Background work. Await `scheduler.stop()` before the process ends. */
  scheduler: Scheduler;
  log: Log;
  /** Puts a deleted transfer's folder in the system's trash, where there is one. */
  discard?: (dir: string) => Promise<void>;
}

/** Touches no file until it is used. The app passes a `discard` that uses the system's trash. */
export function createEngine(env: NodeJS.ProcessEnv, discard?: Engine['discard']): Engine {
  const configDir = configDirOf(env);
  const log = openLog(configDir);
  const bus = openBus(path.join(runDirOf(configDir), 'events'));
  const document = <T>(file: string, load: (file: string) => T) =>
    openDocument({
      file,
      lock: path.join(runDirOf(configDir), 'locks', path.basename(file)),
      load: () => load(file),
      onChange: () => bus.publish({ type: 'setup' }),
    });
  const settings = document(path.join(configDir, 'settings.json'), loadSettings);
  const tailscale = connectTailscale(env);
  const parts: Omit<Engine, 'transports' | 'direct'> = {
    env,
    configDir,
    settings,
    trust: document(path.join(secretsDirOf(configDir), 'trust.json'), loadTrust),
    key: () => loadKey(keyFileOf(configDir)),
    store() {
      const place = storePlaceOf(env, settings.read());
      return openStore(place.root, bus.publish, settings.read().peers, () => requireStore(place));
    },
    tailscale,
    bus,
    scheduler: createScheduler(),
    log,
    discard,
  };
  const direct = openDirect(directHome(parts), parts.scheduler);
  return { ...parts, direct, transports: { ...createTransports(tailscale), direct } };
}
