import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chmod, chown, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';
import { waitUntil } from './lifetime';
import type { Namespace } from './namespace';

const NOBODY = 65534;
/** As root, the daemon would tidy the system's DNS settings. */
export const AS_NOBODY = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];

const Peer = z.object({
  ID: z.string(),
  DNSName: z.string(),
  Online: z.boolean(),
  TxBytes: z.number(),
  PeerAPIURL: z.array(z.string()).nullable(),
  Relay: z.string(),
});
const Status = z.object({ BackendState: z.string(), Self: Peer, Peer: z.record(z.string(), Peer).nullable() });

export interface NodeOptions {
  /** Belongs to a tag and not to the user, so Taildrop is closed to it. */
  tagged?: boolean;
  /** Answers every file with 403. */
  refusesFiles?: boolean;
}

export interface TailnetNode {
  name: string;
  /** The stable node ID. */
  id: string;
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
  /** How much has really crossed the network to `peer` since this daemon started. */
  txBytesTo: (peer: TailnetNode) => Promise<number>;
  isRunning: () => boolean;
  /** Whether this node knows `peer`'s present name and whether it is online. */
  isCurrentOn: (peer: TailnetNode) => Promise<boolean>;
}

interface Host {
  namespace: Namespace;
  control: { url: string; tell: (...words: string[]) => void };
  waitUntilKnown: (node: TailnetNode) => Promise<void>;
}

export async function createNode({ namespace, control, waitUntilKnown }: Host, name: string, options: NodeOptions) {
  const state = await mkdtemp(join(namespace.folder, 'node-'));
  await chown(state, NOBODY, NOBODY);
  await chmod(state, 0o755);
  const socket = join(state, 'ts.sock');
  let daemon: ChildProcess | undefined;

  const cli = async (...args: string[]) => {
    const [program, ...rest] = namespace.command([join(namespace.folder, 'tailscale'), `--socket=${socket}`, ...args]);
    return (await promisify(execFile)(program, rest)).stdout;
  };
  const status = async () => Status.parse(JSON.parse(await cli('status', '--json')));
  const viewOf = async (peer: TailnetNode) =>
    Object.values((await status()).Peer ?? {}).find(({ ID }) => ID === peer.id);
  const isNamed = (dnsName: string, peer: TailnetNode) => dnsName.startsWith(`${peer.name}.`);

  async function launch() {
    const flags = ['--tun=userspace-networking', `--statedir=${state}/state`, `--socket=${socket}`, '--port=0'];
    const [program, ...args] = namespace.command([...AS_NOBODY, join(namespace.folder, 'tailscaled'), ...flags]);
    const env = {
      PATH: process.env.PATH,
      TS_ASSUME_NETWORK_UP_FOR_TEST: '1',
      TS_NO_LOGS_NO_SUPPORT: 'true',
      TS_PANIC_IF_HIT_MAIN_CONTROL: '1',
      TS_LOGS_DIR: state,
      ...(options.refusesFiles && { TS_DISABLE_TAILDROP: '1' }),
    };
    daemon = spawn(program, args, { env, stdio: 'ignore' });
    await waitUntil(`${name}'s daemon answers`, async () => Boolean(await cli('status', '--json')));
  }

  await launch();
  const tags = options.tagged ? ['--advertise-tags=tag:server'] : [];
  await cli('up', `--login-server=${control.url}`, `--hostname=${name}`, '--timeout=45s', ...tags);

  const node: TailnetNode = {
    name,
    id: (await status()).Self.ID,
    socket,
    tailscale: join(namespace.folder, 'tailscale'),
    cli,
    isRunning: () => daemon !== undefined,
    freeze: (frozen) => void daemon?.kill(frozen ? 'SIGSTOP' : 'SIGCONT'),
    disableTaildrop: () => control.tell('disable-taildrop', node.id),
    txBytesTo: async (peer) => (await viewOf(peer))?.TxBytes ?? 0,
    async isCurrentOn(peer) {
      // A node that is logged out or down hears no news, and has none to give.
      if (!(await isUp(node))) return true;
      const view = await viewOf(peer);
      if (!(await isUp(peer))) return !view?.Online;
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
      control.tell('rename', node.id, newName);
      node.name = newName;
      await waitUntil(`${newName} knows its name`, async () => isNamed((await status()).Self.DNSName, node));
      await waitUntilKnown(node);
    },
  };
  return node;
}

const isUp = async (node: TailnetNode) =>
  node.isRunning() && Status.parse(JSON.parse(await node.cli('status', '--json'))).BackendState === 'Running';
