import * as z from 'zod';
import type { Engine } from '../engine';
import { Name } from '../envelope/name';
import { keyFileOf } from '../settings/places';
import { DEFAULT_PREFERENCES, type Settings, SETTINGS_VERSION } from '../settings/schema';
import { ensureKey } from '../settings/trust';
import { misuse, Problem, problemOf } from '../system/errors';
import { fullPath } from '../system/files';
import { defaultWatchFolders, localAgentFolders } from '../transport/downloads';
import { isHandheld, peerNamed } from './choose';
import { whyDirect } from './direct';
import { sayHello } from './handshake';
import { knownMachines, nodeName } from './manage';
import { setOwnNode } from './moves';

export async function initialise(
  engine: Engine,
  input: { name?: string; node?: string; watch?: string[] },
): Promise<Settings> {
  const before = engine.settings.exists() ? engine.settings.read() : undefined;
  const self = await engine.tailscale.self().catch(() => undefined);
  const node = input.node && nodeName(input.node, await knownMachines(engine));
  const name = input.name ?? before?.name ?? nameFromNode(node ?? self?.node);
  if (!name) {
    throw misuse('name-needed', 'Tailscale is not running, so this side has no name to start from.', {
      fix: 'Give one with `waybill init --name NAME`, or start Tailscale.',
    });
  }
  if (before && peerNamed(before, name))
    throw misuse('name-taken', `${name} is the name of a peer.`, { params: { name } });
  const chosen = {
    name,
    node: node ?? before?.node ?? self?.node ?? name,
    watch: input.watch?.map(fullPath) ?? before?.watch ?? (await defaultWatchFolders(engine.env)),
  };
  const settings = await engine.settings.update(
    (draft) => {
      ensureKey(keyFileOf(engine.configDir));
      return Object.assign(draft, chosen);
    },
    { version: SETTINGS_VERSION, name, node: chosen.node, peers: [], ...DEFAULT_PREFERENCES },
  );
  if (self) await engine.trust.update((draft) => setOwnNode(draft, self));
  if (before && (before.name !== name || before.node !== chosen.node))
    await engine.trust.update((draft) => settings.peers.forEach((peer) => sayHello(draft, peer)));
  return settings;
}

export const Survey = z.object({
  self: z.object({ node: z.string(), nodeId: z.string() }).optional(),
  suggestedName: z.string().optional(),
  machines: z.array(
    z.object({
      node: z.string(),
      os: z.string(),
      online: z.boolean(),
      plain: z.boolean().describe('A phone or tablet, which is added as a plain peer'),
      direct: z.boolean().describe('Taildrop can never reach it, so it is added as a direct peer'),
      suggestedName: z.string().optional(),
      unavailable: z.object({ code: z.string(), why: z.string() }).optional(),
    }),
  ),
  localFolders: z.array(z.object({ label: z.string(), folder: z.string() })),
  downloads: z.array(z.string()),
  problem: Problem.optional().describe('What is wrong with Tailscale here'),
});
export type Survey = z.infer<typeof Survey>;

/** A node's name is a valid name for its Waybill, but for doubled hyphens and the part `to`. */
function nameFromNode(node: string | undefined): string | undefined {
  const parts = node?.toLowerCase().split(/[^a-z0-9]+/);
  return Name.safeParse(parts?.filter((part) => part && part !== 'to').join('-')).data;
}

export async function survey({ tailscale, env }: Engine): Promise<Survey> {
  const [self, machines, problem, localFolders, downloads] = await Promise.all([
    tailscale.self().catch(() => undefined),
    tailscale.machines().catch(() => []),
    tailscale.check().then(() => undefined, problemOf),
    localAgentFolders(),
    defaultWatchFolders(env),
  ]);
  return {
    self,
    suggestedName: nameFromNode(self?.node),
    machines: machines.map((machine) => {
      const { node, os, online, unavailable } = machine;
      const direct = whyDirect(machine) !== undefined;
      const suggestedName = nameFromNode(node);
      return { node, os, online, plain: isHandheld(machine), direct, suggestedName, ...(!direct && { unavailable }) };
    }),
    localFolders,
    downloads,
    problem,
  };
}
