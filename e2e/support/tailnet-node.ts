import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chmod, chown, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { waitUntil } from './lifetime';
import { type Namespace, runInside, sealed } from './namespace';
import { AS_NOBODY, type Control, NOBODY } from './tailnet-control';
import type { Link } from './tailnet-lan';

const Peer = z.object({
  ID: z.string(),
  DNSName: z.string(),
  Online: z.boolean(),
  RxBytes: z.number(),
  TxBytes: z.number(),
  PeerAPIURL: z.array(z.string()).nullable(),
  Relay: z.string(),
  CurAddr: z.string(),
  Expired: z.boolean().default(false),
  TailscaleIPs: z.array(z.string()).nullable(),
});
const Status = z.object({ BackendState: z.string(), Self: Peer, Peer: z.record(z.string(), Peer).nullable() });

export interface NodeOptions {
  /** Belongs to a tag and not to the user, so Taildrop is closed to it. */
  tagged?: boolean;
  /** Answers every file with 403. */
  refusesFiles?: boolean;
  /** With TUN devices: what lies between this node and all the others. */
  link?: Link;
}

export interface TailnetNode {
  name: string;
  /** The stable node ID. */
  id: string;
  /** Its IPv4 address on the tailnet. */
  address: string;
  /** With TUN devices: its address on the LAN that the nodes share. */
  lanAddress?: string;
  /** The command line that runs a program on this node's network, where it can listen for direct peers. */
  command: Namespace['command'];
  /** For `WAYBILL_TAILSCALE_SOCKET`. */
  socket: string;
  /** The `tailscale` command itself, for a run that doesn't end. */
  tailscale: string;
  /** Runs the `tailscale` command against this node, and gives its output. */
  cli: (...args: string[]) => Promise<string>;
  /** Kills the daemon, and waits until the others see it offline. */
  stop: () => Promise<void>;
  start: () => Promise<void>;
  /** Freezes or thaws the daemon. Frozen, it still looks online but answers nothing, like a laptop just shut. */
  freeze: (frozen: boolean) => void;
  rename: (name: string) => Promise<void>;
  /** As when the admin turns Taildrop off. It can't be undone. */
  disableTaildrop: () => void;
  /** As when its key's 180 days are up. */
  expireKey: () => Promise<unknown>;
  /** Turns it into a device of another tailnet, with which the other nodes are shared. It can't be undone. */
  makeSharee: () => void;
  /** How much has really crossed the network to `peer` since this daemon started. */
  txBytesTo: (peer: TailnetNode) => Promise<number>;
  /** What this node's `status` says of `peer`: nothing, if the access rules hide it. */
  viewOf: (peer: TailnetNode) => Promise<z.infer<typeof Peer> | undefined>;
  isRunning: () => boolean;
  /** Whether this node knows `peer`'s present name and whether it is online. */
  isCurrentOn: (peer: TailnetNode) => Promise<boolean>;
}

interface Host {
  /** Holds the programs, and takes the node's state. */
  folder: string;
  /** A node with a LAN address has this network to itself, and a TUN device in it. */
  network: Pick<TailnetNode, 'command' | 'lanAddress'>;
  control: Control;
  waitUntilKnown: (node: TailnetNode) => Promise<void>;
}

export async function createNode(host: Host, name: string, options: NodeOptions) {
  const { folder, network, control, waitUntilKnown } = host;
  const state = await mkdtemp(join(folder, 'node-'));
  await chown(state, NOBODY, NOBODY);
  await chmod(state, 0o755);
  const socket = join(state, 'ts.sock');
  let daemon: ChildProcess | undefined;

  const cli = (...args: string[]) => runInside(network, join(folder, 'tailscale'), `--socket=${socket}`, ...args);
  const status = async () => Status.parse(JSON.parse(await cli('status', '--json')));
  const viewOf = async (peer: TailnetNode) =>
    Object.values((await status()).Peer ?? {}).find(({ ID }) => ID === peer.id);
  const isNamed = (dnsName: string, peer: TailnetNode) => dnsName.startsWith(`${peer.name}.`);

  async function launch() {
    const tailscaled = [join(folder, 'tailscaled'), `--statedir=${state}/state`, `--socket=${socket}`, '--port=0'];
    const [program, ...args] = network.command(
      network.lanAddress
        ? sealed([...tailscaled, '--tun=tailscale0'])
        : [...AS_NOBODY, ...tailscaled, '--tun=userspace-networking'],
    );
    const env = {
      PATH: process.env.PATH,
      TS_ASSUME_NETWORK_UP_FOR_TEST: '1',
      TS_NO_LOGS_NO_SUPPORT: 'true',
      TS_PANIC_IF_HIT_MAIN_CONTROL: '1',
      TS_LOGS_DIR: state,
      TS_DEBUG_FIREWALL_MODE: 'nftables',
      ...(options.refusesFiles && { TS_DISABLE_TAILDROP: '1' }),
    };
    daemon = spawn(program, args, { env, stdio: 'ignore' });
    await waitUntil(`${name}'s daemon answers`, async () => Boolean(await cli('status', '--json')));
  }

  await launch();
  await cli('up', `--hostname=${name}`, '--timeout=45s', ...(await control.loginFlags(options.tagged)));
  const { Self } = await status();

  const node: TailnetNode = {
    ...network,
    name,
    id: Self.ID,
    address: Self.TailscaleIPs?.[0] ?? '',
    viewOf,
    socket,
    tailscale: join(folder, 'tailscale'),
    cli,
    isRunning: () => daemon !== undefined,
    freeze: (frozen) => void daemon?.kill(frozen ? 'SIGSTOP' : 'SIGCONT'),
    disableTaildrop: () => control.disableTaildrop(node.id),
    makeSharee: () => control.makeSharee(node.id),
    expireKey: () => control.expireKey(node.id),
    txBytesTo: async (peer) => (await viewOf(peer))?.TxBytes ?? 0,
    async isCurrentOn(peer) {
      // A node that is logged out or down hears no news, and has none to give.
      if (!(await isUp(node))) return true;
      const view = await viewOf(peer);
      if (!(await isUp(peer))) return !view?.Online || view.Expired;
      return Boolean(view?.Online && view.Relay && view.PeerAPIURL?.length && isNamed(view.DNSName, peer));
    },
    async stop() {
      if (daemon?.kill('SIGKILL')) await once(daemon, 'exit');
      daemon = undefined;
      await waitUntilKnown(node);
    },
    async start() {
      if (!daemon) await launch();
      await waitUntil(`${name} has started`, async () => !/NoState|Starting/.test((await status()).BackendState));
      await waitUntilKnown(node);
    },
    async rename(newName) {
      await control.rename(node.id, newName);
      node.name = newName;
      await waitUntil(`${newName} knows its name`, async () => isNamed((await status()).Self.DNSName, node));
      await waitUntilKnown(node);
    },
  };
  return node;
}

const isUp = async (node: TailnetNode) =>
  node.isRunning() && Status.parse(JSON.parse(await node.cli('status', '--json'))).BackendState === 'Running';
