import { chmod, cp } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureTailscale } from '../../scripts/setup/tailscale';
import { waitUntil } from './lifetime';
import { configure, type Namespace, openNamespace } from './namespace';
import { type Control, startHeadscale, startTestControl } from './tailnet-control';
import { HUB_ADDRESS, startLan } from './tailnet-lan';
import { createNode, type NodeOptions, type TailnetNode } from './tailnet-node';

export type { TailnetNode };

export interface Tailnet {
  /** Resolves once the new node and every running one see each other online. */
  addNode: (name: string, options?: NodeOptions) => Promise<TailnetNode>;
  /** With TUN devices: replaces the access rules. The nodes learn of it a moment later. */
  setGrants: Control['setGrants'];
  /** With TUN devices: cuts the direct paths between the nodes that exist, so that all goes through the relay. */
  forceRelay: (forced: boolean) => Promise<void>;
  /** Without TUN devices: limits all traffic to a rate as `tc` writes it (`1gbit`, `40mbit`), or lifts the limit. */
  throttle: (rate: string | undefined) => Promise<void>;
  /** The same for only WireGuard's packets, as a real link would, and not the hop from a daemon to a local listener. */
  throttleLink: (rate: string) => Promise<void>;
  /** The `tailscale` program. */
  tailscale: string;
  /** The command line that runs a program inside the tailnet's namespace. Waybill needs none: sockets work from outside. */
  command: Namespace['command'];
  close: () => Promise<void>;
}

/**
 * Real `tailscaled` nodes and a control server, on a network of their own with no route out.
 *
 * By default the nodes use userspace networking and share one namespace, which starts in a moment. With `tun` they are
 * as most people run them: each has a network of its own and a TUN device, and Headscale gives them access rules.
 */
export async function startTailnet({ tun = false } = {}): Promise<Tailnet> {
  const binaries = await ensureTailscale();
  const hub = await openNamespace();
  const { folder, command } = hub;
  // The daemons run as `nobody`, who can't reach our cache.
  await cp(binaries, folder, { recursive: true });
  await chmod(folder, 0o755);
  const lan = tun ? await startLan(hub) : undefined;
  const control = await (lan ? startHeadscale(hub, HUB_ADDRESS) : startTestControl(hub));

  const nodes: TailnetNode[] = [];
  const waitUntilKnown = (node: TailnetNode) =>
    waitUntil(`every node has the news about ${node.name}`, async () => {
      for (const other of nodes.filter((each) => each !== node && each.isRunning())) {
        if (!(await other.isCurrentOn(node))) return false;
        if (node.isRunning() && !(await node.isCurrentOn(other))) return false;
      }
      return true;
    });

  const tc = (words: string) => configure(hub, `tc ${words}`);

  return {
    tailscale: join(folder, 'tailscale'),
    command,
    setGrants: control.setGrants,
    async forceRelay(forced) {
      if (!lan) throw new Error('Only a tailnet with TUN devices can stage this.');
      await lan.isolate(forced);
    },
    async close() {
      await lan?.close();
      await hub.close();
    },
    async addNode(name, options = {}) {
      const network = lan ? await lan.addMachine(options.link) : { command };
      const node = await createNode({ folder, network, control, waitUntilKnown }, name, options);
      nodes.push(node);
      await waitUntilKnown(node);
      return node;
    },
    throttle: (rate) =>
      tc(`qdisc replace dev lo root ${rate ? `tbf rate ${rate} burst 1mb latency 50ms` : 'pfifo limit 10000'}`),
    async throttleLink(rate) {
      await tc('qdisc replace dev lo root pfifo');
      await tc('qdisc replace dev lo root handle 1: htb');
      await tc(`class add dev lo parent 1: classid 1:1 htb rate ${rate} burst 256k cburst 256k`);
      await tc('filter add dev lo parent 1: protocol ip u32 match ip protocol 17 0xff flowid 1:1');
    },
  };
}
