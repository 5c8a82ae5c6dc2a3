import type { KeyObject } from 'node:crypto';
import path from 'node:path';
import * as z from 'zod';
import { Problem } from '../../system/errors';
import { makeFolder, removeSync } from '../../system/files';
import { readJsonIfValid, writeJson } from '../../system/json';
import type { Log } from '../../system/log';
import { hasLiveOwner } from '../../system/owner';
import type { Dialled } from '../tailscale/daemon';

export interface DirectPeer {
  id: string;
  name: string;
  node: string;
  nodeId?: string | undefined;
  port: number;
  /** Its pinned key. Until there is one, nothing passes either way. */
  key?: string | undefined;
}

export interface Machine {
  node: string;
  nodeId: string;
  address: string;
}

/** What this route asks of Tailscale. */
export interface Network {
  /** Throws unless the peer's node is online. */
  find(peer: DirectPeer): Promise<Machine>;
  /** The address at which connections from the tailnet reach this machine. */
  ownAddress(): Promise<string>;
  /** Whether that address is another system's, as Windows' is under WSL. */
  isOnAnotherSystem(): Promise<boolean>;
  /** How much the node has sent us so far, refusals included. */
  bytesFrom(machine: Machine): Promise<number>;
  dial(machine: Machine, port: number, signal: AbortSignal): Promise<Dialled>;
  /** The node that a connection comes from. Nothing for a process on this machine. */
  whois(address: string, port: number): Promise<Pick<Machine, 'node' | 'nodeId'> | undefined>;
}

/** What this route needs of the installation. What may change is a function. */
export interface Home {
  network: Network;
  name: () => string;
  key: () => KeyObject;
  peers: () => DirectPeer[];
  port: () => number;
  maxUnpackedBytes: () => number;
  /** Where envelopes wait for the intake. It is on the store's disk. */
  spoolDir: () => string;
  /** Shared by this installation's processes, and private to them. */
  runDir: string;
  /** How long the other side may keep us waiting. Every time limit here is a share of it. */
  patienceMs: number;
  /** A peer's node has shown another key than the pinned one, or has stopped doing so. */
  onKeyShown: () => void;
  /** A peer's pinned key has called from another node than the peer's, and was turned away. */
  onElsewhere?: (peer: DirectPeer, node: Pick<Machine, 'node' | 'nodeId'>) => Promise<void>;
  log: Log;
}

/** A small file through which one process tells the others what it has found. */
function sharedNote<T>(home: Home, name: string, schema: z.ZodType<T>) {
  const file = path.join(home.runDir, `${name}.json`);
  return {
    read: () => readJsonIfValid(file, schema),
    write(value: T | undefined): void {
      try {
        makeFolder(home.runDir);
        if (value === undefined) removeSync(file);
        else writeJson(file, value);
      } catch (error) {
        // Each note only saves time or explains, so a full disk must not stop a transfer here.
        home.log(`Could not write ${file}: ${String(error)}`);
      }
    },
  };
}

const ListenerState = z.union([
  z.object({ address: z.string(), port: z.number(), token: z.string() }),
  z.object({ problem: Problem }),
]);

export const serviceLock = (home: Home) => path.join(home.runDir, 'lock');

/** Whether some process listens for this installation, and keeps its calls open. */
export const isServed = (home: Home) => hasLiveOwner(serviceLock(home));

/** Where that process listens, or why it can't. It means nothing unless {@link isServed}. */
export const listenerNote = (home: Home) => sharedNote(home, 'listener', ListenerState);

export const certificateNote = (home: Home) => sharedNote(home, 'certificate', z.string());

const noteName = (kind: string, peer: DirectPeer) => `${kind}-${encodeURIComponent(peer.id)}`;

/** When access rules or a firewall last stopped a dial to this peer. */
export const blockedNote = (home: Home, peer: DirectPeer) => sharedNote(home, noteName('blocked', peer), z.number());

/** `dialled` while our dials reach the peer. Otherwise `called`, once it has reached our listener. */
export const directionNote = (home: Home, peer: DirectPeer) =>
  sharedNote(home, noteName('direction', peer), z.enum(['dialled', 'called']));

/** What worked before a change of the access rules says nothing of what works since. */
export function recordConnection(home: Home, peer: DirectPeer, what: 'dialled' | 'called' | 'blocked'): void {
  const note = directionNote(home, peer);
  const before = note.read();
  const after = {
    dialled: 'dialled' as const,
    called: before ?? 'called',
    blocked: before === 'dialled' ? undefined : before,
  }[what];
  if (after !== before) note.write(after);
}

/** The key that the peer's node last showed, if it isn't the pinned one. Only the user can say that it is the peer's. */
export const shownKeyNote = (home: Home, peer: DirectPeer) => sharedNote(home, noteName('shown', peer), z.string());

/** Says whether `key` is the peer's pinned one, and keeps any other for the user to compare. */
export function checkKey(home: Home, peer: DirectPeer, key: string): boolean {
  const note = shownKeyNote(home, peer);
  const stranger = key === peer.key ? undefined : key;
  if (note.read() !== stranger) {
    note.write(stranger);
    home.onKeyShown();
  }
  return !stranger;
}
