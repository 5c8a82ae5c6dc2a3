import { createInterface } from 'node:readline';
import { type Duplex, Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import * as z from 'zod';
import { parseLines, UNCOMPILED } from '../../system/json';
import type { Upload } from '../transport';
import { BUS_PATH, Notice } from './bus';
import { notOperator, tailscaleLoggedOut, tailscaleStopped, unexpectedAnswer } from './problems';

/** What Waybill asks of Tailscale, by whichever way it is reached. If nothing answers, `tailscale-stopped` is thrown. */
export interface Daemon {
  /** `fresh` is for its counts of bytes, which change with no news to say so. */
  status(how?: { fresh: boolean }): Promise<Status>;
  /** The IDs or addresses of the peers that Taildrop may send to, online or not. */
  targets(): Promise<string[]>;
  /** Runs until it is done or aborted: a peer that is down makes it hang, not fail. */
  put(peer: Peer, upload: Upload): Promise<void>;
  /** Not the `tailscale` command: it can't tell a dead parent from the end of its input, and would deliver half a file. */
  followsGrowingFile?: boolean;
  /** The first Tailscale that can do all that is asked of it this way. */
  leastVersion: string;
  /** Under WSL, Windows' daemon has its address on another system, where this side can't listen. */
  isOnAnotherSystem?: boolean;
  /** Everything in Taildrop's inbox, envelope or not. */
  waiting(): Promise<WaitingFile[]>;
  /** Copies a waiting file, and leaves it there. False if it is gone or has another size. */
  fetch(waiting: WaitingFile, file: string, onProgress?: (bytes: number) => void): Promise<boolean>;
  discard(name: string): Promise<void>;
  /** Passes on the bus's notices, the first of them at once. Ends with the connection. */
  listen(onNotice: (notice: Notice) => void, signal: AbortSignal): Promise<void>;
  /** Opens a TCP connection. It runs until that is answered or aborted: access rules drop it without a word. */
  dial(address: string, port: number, signal: AbortSignal): Promise<Dialled>;
  /** The node that a TCP connection from `IP:PORT` belongs to. Nothing for a process on this machine. */
  whois(from: string): Promise<Pick<Peer, 'node' | 'nodeId'> | undefined>;
}

/**
 * `opened` resolves once the other side has accepted. It or the dial fails with ECONNREFUSED if nothing listens there,
 * and with EHOSTUNREACH if a firewall says no.
 */
export interface Dialled {
  stream: Duplex;
  opened: Promise<unknown>;
}

export interface WaitingFile {
  name: string;
  size: number;
}

/** How long the daemon may say nothing, in a call that has no signal to end it. */
export const ANSWER_MS = 10_000;

export const API = '/localapi/v0/';

/** The daemon's LocalAPI, over a socket or through the `tailscale` command. Any answer but success is thrown. */
export interface Api {
  call(path: string, options?: { method?: string; signal?: AbortSignal | undefined }): AsyncIterable<Buffer>;
  /** Saves an answer to a file, and gives its size. */
  save(path: string, file: string, onProgress?: (bytes: number) => void): Promise<number>;
}

// Tailscale promises no stable shape, and Go writes an empty list as null, so only the ID is required.
const text = z.string().catch('');
const list = z.array(z.string()).catch([]);

/** From `http://100.64.0.7:40012`, or the same with an IPv6 address in brackets. */
function endpointOf(url = '') {
  const [, address, port] = /^http:\/\/\[?(.+?)]?:(\d+)$/.exec(url) ?? [];
  return address ? { address, port: Number(port) } : undefined;
}

const Peer = z
  .object({
    ID: z.string(),
    DNSName: text,
    OS: text,
    UserID: z.number().catch(0),
    Tags: list,
    TailscaleIPs: list,
    Online: z.boolean().catch(false),
    RxBytes: z.number().catch(0),
    Expired: z.boolean().catch(false),
    PeerAPIURL: list,
  })
  .transform((peer) => ({
    nodeId: peer.ID,
    // On a node that is shared out, the other tailnet's devices have no names.
    node: (peer.DNSName ? peer.DNSName.split('.')[0] : peer.TailscaleIPs[0]) ?? peer.ID,
    dnsName: peer.DNSName.replace(/\.$/, ''),
    os: peer.OS,
    owner: peer.UserID,
    tagged: peer.Tags.length > 0,
    addresses: peer.TailscaleIPs,
    // It may stay in touch with the control server, and so be `Online`, but no peer takes its packets.
    online: peer.Online && !peer.Expired,
    expired: peer.Expired,
    peerApi: endpointOf(peer.PeerAPIURL[0]),
    bytesReceived: peer.RxBytes,
  }));
export type Peer = z.infer<typeof Peer>;

const Status = z
  .object({
    BackendState: z.string(),
    Version: text,
    TUN: z.boolean().catch(true),
    Self: Peer.nullish(),
    Peer: z.record(z.string(), Peer).nullish(),
  })
  .transform(({ BackendState, Version, TUN, Self, Peer }) => ({
    state: BackendState,
    version: Version.replace(/-.*/, ''),
    hasDevice: TUN,
    self: Self,
    peers: Object.values(Peer ?? {}),
  }));
export type Status = z.infer<typeof Status>;

export function parseAnswer<T>(json: string, schema: z.ZodType<T>): T {
  try {
    return schema.parse(JSON.parse(json), UNCOMPILED);
  } catch {
    throw unexpectedAnswer(json);
  }
}

export const parseStatus = (json: string) => parseAnswer(json, Status);

const Caller = z.object({ Node: z.object({ StableID: z.string(), Name: text }) });

/** Reads an answer to `whois`, which fails for an address that is no node's. */
export async function callerIn(answer: Promise<string>) {
  try {
    const { StableID, Name } = parseAnswer(await answer, Caller).Node;
    return { node: Name.split('.')[0] ?? '', nodeId: StableID };
  } catch (error) {
    if (/no match for|peer not found/.test(String(error))) return undefined;
    throw error;
  }
}

/** This machine, if it is on its tailnet. */
export function connectedSelf({ state, self }: Status): Peer {
  if (self?.expired) throw tailscaleLoggedOut('Expired');
  if (state === 'Running' && self) return self;
  if (state === 'NeedsLogin' || state === 'NeedsMachineAuth') throw tailscaleLoggedOut(state);
  if (state === 'InUseOtherUser') throw notOperator('windows');
  throw tailscaleStopped(state === 'Stopped' ? 'down' : 'starting');
}

const Files = z.array(z.object({ Name: z.string(), Size: z.number() })).nullable();

/** The inbox and the bus. Unlike `tailscale file get`, these can take one file and leave the rest. */
export function inboxCalls(api: Api): Pick<Daemon, 'waiting' | 'fetch' | 'discard' | 'listen'> {
  const filePath = (name: string) => `files/${encodeURIComponent(name)}`;
  const waiting = async () =>
    parseAnswer(await textOf(api.call('files/')), Files)?.map(({ Name, Size }) => ({ name: Name, size: Size })) ?? [];
  return {
    waiting,
    async fetch({ name, size }, file, onProgress) {
      try {
        const bytes = await api.save(filePath(name), file, onProgress);
        if (bytes !== size) throw unexpectedAnswer(`${bytes} of ${size} bytes`);
        return true;
      } catch (error) {
        // A file that has vanished is a 500 like any other.
        if ((await waiting()).some((now) => now.name === name && now.size === size)) throw error;
        return false;
      }
    },
    async discard(name) {
      await textOf(api.call(filePath(name), { method: 'DELETE' }));
    },
    async listen(onNotice, signal) {
      for await (const line of createInterface(Readable.from(api.call(BUS_PATH, { signal })))) {
        parseLines(line, Notice).forEach(onNotice);
      }
    },
  };
}

/** Above this size, losing the chance to resume costs more than a round trip. */
const WORTH_RESUMING_BYTES = 8 * 2 ** 20;

/**
 * The daemon gives a peer ten seconds to say what it has of a file, and else sends it all again. A tunnel to a peer
 * that has just restarted takes longer than that, so this waits for it first. If it fails, the upload tells why.
 */
export async function prepareToResume(api: Api, peer: Peer, size: number, signal = new AbortController().signal) {
  if (size <= WORTH_RESUMING_BYTES) return;
  const ping = `ping?type=peerapi&ip=${encodeURIComponent(peer.addresses[0] ?? '')}`;
  await textOf(api.call(ping, { method: 'POST', signal })).catch(() => signal.throwIfAborted());
}
