import { WaybillError } from '../../system/errors';
import { type Host, thisHost } from '../../system/host';
import type { Daemon } from './daemon';
import { type Way, waysToDaemon, whyAbsent } from './find';
import { obstacle, readTailnet } from './machines';
import { connectedSelf } from './status';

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
  /** Runs `task` with the daemon, finding it first if need be. After a restart the task may run twice. */
  withDaemon<T>(task: (daemon: Daemon) => Promise<T>): Promise<T>;
  /** How long an upload may make no progress. */
  stallSeconds: number;
}

/** Does nothing until it is used, so that Waybill works without Tailscale. */
export function connectTailscale(env: NodeJS.ProcessEnv, host = thisHost(env)): Tailscale {
  let known: Daemon | undefined;

  async function withDaemon<T>(task: (daemon: Daemon) => Promise<T>): Promise<T> {
    try {
      if (known) return await task(known);
    } catch (error) {
      // On macOS a restart changes the port and the token.
      if (!isAbsent(error)) throw error;
      known = undefined;
    }
    known = await findDaemon(host);
    return task(known);
  }

  return {
    withDaemon,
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
    check: () =>
      withDaemon(async (daemon) => {
        await readTailnet(daemon);
        await daemon.waiting(); // The only reading that needs the operator's rights.
      }),
  };
}

const isAbsent = (error: unknown) => error instanceof WaybillError && error.advice.params?.state === 'absent';

async function findDaemon(host: Host): Promise<Daemon> {
  for await (const way of waysToDaemon(host)) {
    if (!way) continue;
    const daemon = await open(way, host);
    try {
      await daemon.status();
      return daemon;
    } catch (error) {
      if (!isAbsent(error)) throw error;
    }
  }
  throw whyAbsent(host);
}

const open = async (way: Way, { env }: Host) =>
  'program' in way
    ? (await import('./windows-command')).windowsCommand(way.program, env)
    : (await import('./local-api')).localApi(way);
