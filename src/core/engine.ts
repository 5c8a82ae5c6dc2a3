import type { KeyObject } from 'node:crypto';
import type { Settings, Via } from './settings/schema';
import type { Trust } from './settings/trust';
import type { Bus } from './store/events';
import type { Store } from './store/store';
import type { Document } from './system/json';
import type { Log } from './system/log';
import type { Scheduler } from './system/scheduler';
import type { Direct } from './transport/direct';
import type { Tailscale } from './transport/tailscale/tailscale';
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
