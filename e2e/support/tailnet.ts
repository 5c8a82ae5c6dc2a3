import { execFile, spawn } from 'node:child_process';
import { chmod, cp } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ensureTailscale } from '../../scripts/setup/tailscale';
import { firstLine, waitUntil } from './lifetime';
import { openNamespace, type Namespace } from './namespace';
import { AS_NOBODY, createNode, type NodeOptions, type TailnetNode } from './tailnet-node';

export type { TailnetNode };

export interface Tailnet {
  /** Resolves once the new node and every running one see each other online. */
  addNode: (name: string, options?: NodeOptions) => Promise<TailnetNode>;
  /** Limits all traffic to a rate as `tc` writes it (`1gbit`, `40mbit`), or lifts the limit. */
  throttle: (rate: string | undefined) => Promise<void>;
  /** Limits only WireGuard's packets, as a real link would, and not the hop from a daemon to a local listener. */
  throttleLink: (rate: string) => Promise<void>;
  /** The `tailscale` program. */
  tailscale: string;
  /** The command line that runs a program inside the tailnet's namespace. Waybill needs none: sockets work from outside. */
  command: Namespace['command'];
  close: () => Promise<void>;
}

/** Real `tailscaled` nodes and a control server, on a network of their own. */
export async function startTailnet(): Promise<Tailnet> {
  const binaries = await ensureTailscale();
  const namespace = await openNamespace();
  const { folder, command, close } = namespace;
  // The daemons run as `nobody`, who can't reach our cache.
  await cp(binaries, folder, { recursive: true });
  await chmod(folder, 0o755);

  const [program, ...args] = command([...AS_NOBODY, join(folder, 'tailnet')]);
  const server = spawn(program, args, { stdio: ['pipe', 'pipe', 'ignore'] });
  const control = {
    url: await firstLine(server.stdout, 'The control server'),
    tell: (...words: string[]) => void server.stdin.write(`${words.join(' ')}\n`),
  };

  const nodes: TailnetNode[] = [];
  const waitUntilKnown = (node: TailnetNode) =>
    waitUntil(`every node has the news about ${node.name}`, async () => {
      for (const other of nodes.filter((each) => each !== node && each.isRunning())) {
        if (!(await other.isCurrentOn(node))) return false;
        if (node.isRunning() && !(await node.isCurrentOn(other))) return false;
      }
      return true;
    });

  async function tc(words: string) {
    const [program, ...rest] = command(['tc', ...words.split(' ')]);
    await promisify(execFile)(program, rest);
  }

  return {
    tailscale: join(folder, 'tailscale'),
    command,
    close,
    async addNode(name, options = {}) {
      const node = await createNode({ namespace, control, waitUntilKnown }, name, options);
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
