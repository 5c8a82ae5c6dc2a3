import { setTimeout as sleep } from 'node:timers/promises';
import { pauseAfter } from '../../system/back-off';
import { explain, hasCode } from '../../system/errors';
import { thisHost } from '../../system/host';
import { newsIn, type NewsListener } from './bus';
import { connectedSelf, type Daemon } from './daemon';
import { daemonFinder, isAbsent } from './find';
import { obstacle, readTailnet } from './machines';

const RECONNECT_MS = 1000;
/** The longest pause between tries. On Windows each one starts a process. */
const LONGEST_PAUSE_MS = { socket: 5000, command: 30_000, notInstalled: 30_000 };

interface Machine {
  node: string;
  nodeId: string;
  dnsName: string;
  addresses: string[];
  os: string;
  online: boolean;
  /** Why it can never be sent to. Being offline is no such reason. */
  unavailable?: { code: string; why: string };
}

export interface Tailscale {
  self(): Promise<{ node: string; nodeId: string }>;
  /** Every peer on the tailnet, by name. */
  machines(): Promise<Machine[]>;
  /** Throws the first thing that is wrong with Tailscale on this machine. */
  check(): Promise<void>;
  /** Its version and the one that Waybill needs, if it is older. */
  outdated(): Promise<{ version: string; needed: string } | undefined>;
  /** Runs `task` with the daemon, finding it first if need be. After a restart the task may run twice. */
  withDaemon<T>(task: (daemon: Daemon) => Promise<T>): Promise<T>;
  /** Passes on the daemon's news, through its restarts, until the returned function is called. All share one connection. */
  watch(listener: NewsListener): () => Promise<void>;
  /** How long an upload may make no progress. */
  stallSeconds: number;
}

/** Does nothing until it is used, so that Waybill works without Tailscale. */
export function connectTailscale(env: NodeJS.ProcessEnv, host = thisHost(env)): Tailscale {
  const findDaemon = daemonFinder(host);
  const listeners = new Set<NewsListener>();
  let known: Daemon | undefined;
  let bus: { stop: AbortController; ended: Promise<void> } | undefined;

  async function withDaemon<T>(task: (daemon: Daemon) => Promise<T>): Promise<T> {
    try {
      if (known) return await task(known);
    } catch (error) {
      // On macOS a restart changes the port and the token.
      if (!isAbsent(error) && !(host.system === 'macos' && hasCode(error, 'tailscale-failed'))) throw error;
      known = undefined;
    }
    known = await findDaemon();
    return task(known);
  }

  async function keepListening(signal: AbortSignal): Promise<void> {
    const startsProcesses = host.system === 'windows' || host.system === 'wsl';
    const longestMs = startsProcesses ? LONGEST_PAUSE_MS.command : LONGEST_PAUSE_MS.socket;
    for (let failures = 1; !signal.aborted; failures++) {
      const onNews: NewsListener = (arrived) => {
        failures = 1;
        for (const listener of listeners) listener(arrived);
      };
      // Whatever is wrong with Tailscale, listing its inbox reports that.
      const error = await withDaemon((daemon) => daemon.listen(newsIn(onNews), signal)).catch(explain);
      const pause = hasCode(error, 'tailscale-missing')
        ? LONGEST_PAUSE_MS.notInstalled
        : pauseAfter(failures, { firstMs: RECONNECT_MS, longestMs });
      await sleep(pause, undefined, { signal }).catch(() => undefined);
    }
  }

  function watch(listener: NewsListener): () => Promise<void> {
    const own: NewsListener = (arrived) => listener(arrived);
    listeners.add(own);
    if (bus) {
      queueMicrotask(() => own([]));
    } else {
      const stop = new AbortController();
      bus = { stop, ended: keepListening(stop.signal) };
    }
    return async () => {
      if (!listeners.delete(own) || listeners.size > 0 || !bus) return;
      const { stop, ended } = bus;
      bus = undefined;
      stop.abort();
      await ended;
    };
  }

  return {
    withDaemon,
    watch,
    stallSeconds: Number(env.WAYBILL_STALL_SECONDS) || 20,
    async self() {
      const { node, nodeId } = connectedSelf(await withDaemon((daemon) => daemon.status()));
      return { node, nodeId };
    },
    async machines() {
      const tailnet = await withDaemon(readTailnet);
      const machines = tailnet.peers.map((peer): Machine => {
        const { node, nodeId, dnsName, addresses, os, online } = peer;
        const problem = obstacle(tailnet, peer);
        return {
          node,
          nodeId,
          dnsName,
          addresses,
          os,
          online,
          ...(problem && { unavailable: { code: problem.code, why: problem.what } }),
        };
      });
      return machines.sort((a, b) => a.node.localeCompare(b.node));
    },
    outdated: () =>
      withDaemon(async (daemon) => {
        const { version } = await daemon.status();
        const needed = daemon.leastVersion;
        const isOlder = /^\d/.test(version) && version.localeCompare(needed, 'en', { numeric: true }) < 0;
        return isOlder ? { version, needed } : undefined;
      }),
    check: () =>
      withDaemon(async (daemon) => {
        const { turnedOff } = await readTailnet(daemon);
        if (turnedOff) throw turnedOff;
        await daemon.waiting(); // The only reading that needs the operator's rights.
      }),
  };
}
