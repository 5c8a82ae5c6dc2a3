import path from 'node:path';
import type { Engine } from './engine';
import { directHome } from './peers/direct';
import { checkSettings, loadSettings } from './settings/load';
import { configDirOf, keyFileOf, runDirOf, secretsDirOf } from './settings/places';
import { loadKey, loadTrust } from './settings/trust';
import { openBus } from './store/bus';
import { requireStore, storePlaceOf } from './store/identity';
import { openStore } from './store/store';
import { openDocument } from './system/json';
import { openLog } from './system/log';
import { createScheduler } from './system/scheduler';
import { createTransports } from './transport';
import { openDirect } from './transport/direct';
import { connectTailscale } from './transport/tailscale/tailscale';

/** Touches no file until it is used. The app passes a `discard` that uses the system's trash. */
export function createEngine(env: NodeJS.ProcessEnv, discard?: Engine['discard']): Engine {
  const configDir = configDirOf(env);
  const log = openLog(configDir);
  const bus = openBus(path.join(runDirOf(configDir), 'events'));
  const document = <T>(file: string, load: (file: string) => T, check?: (draft: T) => void) =>
    openDocument({
      file,
      lock: path.join(runDirOf(configDir), 'locks', path.basename(file)),
      load: () => load(file),
      check,
      onChange: () => bus.publish({ type: 'setup' }),
    });
  const settings = document(path.join(configDir, 'settings.json'), loadSettings, checkSettings);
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
