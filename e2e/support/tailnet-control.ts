import { spawn } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { ensureHeadscale } from '../../scripts/setup/headscale';
import { waitUntil } from './lifetime';
import { type Namespace, runInside, startServer } from './namespace';

export const NOBODY = 65534;
/** As root, the daemon would tidy the system's DNS settings. */
export const AS_NOBODY = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];

/** One access rule, as in a Tailscale policy file. The nodes' owner is `me@`, and their one tag is `tag:server`. */
export interface Grant {
  src: string[];
  dst: string[];
  ip: string[];
}
export const ALLOW_ALL: Grant[] = [{ src: ['*'], dst: ['*'], ip: ['*'] }];

/** What a tailnet's admin can do. Nodes are named by their stable ID. */
export interface Control {
  /** The flags with which `tailscale up` joins. */
  loginFlags: (tagged?: boolean) => Promise<string[]>;
  rename: (id: string, name: string) => Promise<unknown>;
  disableTaildrop: (id: string) => void;
  makeSharee: (id: string) => void;
  expireKey: (id: string) => Promise<unknown>;
  setGrants: (grants: Grant[]) => Promise<void>;
}

const needs = (tailnet: string) => () => {
  throw new Error(`Only a tailnet ${tailnet} can stage this.`);
};

/** Tailscale's own test server: ready in an instant, but it has no access rules. */
export async function startTestControl(hub: Namespace): Promise<Control> {
  const { line: url, stdin } = await startServer(hub, ...AS_NOBODY, join(hub.folder, 'tailnet'), 'control');
  const tell = (...words: string[]) => stdin.write(`${words.join(' ')}\n`);
  return {
    loginFlags: (tagged) =>
      Promise.resolve([`--login-server=${url}`, ...(tagged ? ['--advertise-tags=tag:server'] : [])]),
    rename: (id, name) => Promise.resolve(tell('rename', id, name)),
    disableTaildrop: (id) => tell('disable-taildrop', id),
    makeSharee: (id) => tell('make-sharee', id),
    expireKey: needs('with TUN devices'),
    setGrants: needs('with TUN devices'),
  };
}

/** Headscale reads Go's field names in lower case, and a region's number must not be quoted. */
function derpMapOf(relay: string): string {
  const fields = Object.entries(z.looseObject({}).parse(JSON.parse(relay)));
  const node = Object.fromEntries(fields.map(([name, value]) => [name.toLowerCase(), value]));
  return `regions: {1: ${JSON.stringify({ regionid: 1, regioncode: 'test', nodes: [node] })}}`;
}

const configOf = (folder: string, address: string) => ({
  server_url: `http://${address}:8080`,
  listen_addr: `${address}:8080`,
  unix_socket: join(folder, 'headscale.sock'),
  noise: { private_key_path: join(folder, 'noise.key') },
  database: { type: 'sqlite', sqlite: { path: join(folder, 'db.sqlite') } },
  prefixes: { v4: '100.64.0.0/10', v6: 'fd7a:115c:a1e0::/48' },
  derp: { urls: [], paths: [join(folder, 'derp.yaml')], auto_update_enabled: false },
  dns: { magic_dns: true, base_domain: 'waybill.test', override_local_dns: false },
  policy: { mode: 'database' },
  disable_check_updates: true,
});

/** A real control server, with access rules and key expiry. It and the relay listen on `address`. */
export async function startHeadscale(hub: Namespace, address: string): Promise<Control> {
  const folder = join(hub.folder, 'headscale');
  const config = join(folder, 'config.json');
  const policy = join(folder, 'policy.json');
  const relay = await startServer(hub, ...AS_NOBODY, join(hub.folder, 'tailnet'), 'relay', address);
  await mkdir(folder);
  await writeFile(join(folder, 'derp.yaml'), derpMapOf(relay.line));
  await writeFile(config, JSON.stringify(configOf(folder, address)));

  const headscale = [join(await ensureHeadscale(), 'headscale'), '--config', config];
  const admin = (...args: string[]) => runInside(hub, ...headscale, ...args);
  const [program, ...args] = hub.command([...headscale, 'serve']);
  spawn(program, args, { stdio: 'ignore' });
  await waitUntil('Headscale answers', async () => Boolean(await admin('users', 'create', 'me')));

  async function setGrants(grants: Grant[]) {
    await writeFile(policy, JSON.stringify({ tagOwners: { 'tag:server': ['me@'] }, grants }));
    await admin('policy', 'set', '--file', policy);
  }
  await setGrants(ALLOW_ALL);

  return {
    async loginFlags(tagged) {
      const key = await admin('preauthkeys', 'create', tagged ? '--tags=tag:server' : '--user=1');
      return [`--login-server=http://${address}:8080`, `--auth-key=${key.trim()}`, '--accept-dns=false'];
    },
    rename: (id, name) => admin('nodes', 'rename', '--identifier', id, name),
    expireKey: (id) => admin('nodes', 'expire', '--identifier', id),
    setGrants,
    disableTaildrop: needs('without TUN devices'),
    makeSharee: needs('without TUN devices'),
  };
}
