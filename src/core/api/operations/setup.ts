import * as z from 'zod';
import { quickPass } from '../../daemon/pass';
import type { Engine } from '../../engine';
import { Name } from '../../envelope/name';
import { sendAcks } from '../../inbox/acknowledge';
import { collect } from '../../inbox/collect';
import { cancelQueue, resendUnanswered } from '../../outbox/control';
import { choosePeer, peerOf } from '../../peers/choose';
import { whyDirect } from '../../peers/direct';
import { addPeer, pairAgain, removePeer, updatePeer } from '../../peers/manage';
import { describePeer, describePeers, PeerList, PeerView } from '../../peers/overview';
import { ignoreRequest } from '../../peers/requests';
import { initialise, Survey, survey } from '../../peers/self';
import { storeDirOf } from '../../settings/places';
import { ArrivalRule, type Peer, Port, Preferences, Settings } from '../../settings/schema';
import { diagnose, Diagnosis } from '../doctor';
import { configure, Configured } from '../../store/configure';
import { Nothing, operation } from '../operation';

const Who = z.string().min(1).describe('A peer’s name or alias');
const Node = z.string().min(1).describe('A Tailscale node: its name, full name or address');
const Fingerprint = z.string().describe('A direct peer’s, as `peers` gives it on that side');

/** Sends our hello, and hears the peer's if that is waiting. */
async function greet(engine: Engine, peer: Peer): Promise<PeerView> {
  await quickPass(engine);
  return describePeer(engine, peerOf(engine.settings.read(), { peerId: peer.id }) ?? peer);
}

/** What was sent under the old name goes again under the new one. */
async function greetRenamed(engine: Engine, peer: Peer): Promise<PeerView> {
  // An ack that is waiting spares a resend.
  await collect(engine, { smallOnly: true });
  resendUnanswered(engine.store(), peer);
  return greet(engine, peer);
}

export const setupOperations = {
  init: operation({
    summary: 'Names this side. Repeating it changes only what is given, and a new name says hello to every peer again.',
    input: z.strictObject({ name: Name.optional(), node: Node.optional(), watch: z.array(z.string()).optional() }),
    output: Settings,
    async run(engine, input) {
      const settings = await initialise(engine, input);
      for (const { id } of settings.peers) await sendAcks(engine, id);
      return settings;
    },
  }),
  settings: operation({
    summary: 'The settings, and where they and the store are. Null before `init`.',
    input: Nothing,
    output: z.object({ settings: Settings, file: z.string(), store: z.string() }).nullable(),
    run: ({ settings, env }) =>
      settings.exists()
        ? { settings: settings.read(), file: settings.file, store: storeDirOf(env, settings.read()) }
        : null,
  }),
  configure: operation({
    summary: 'Changes the given preferences.',
    input: Preferences.partial(),
    output: Configured,
    run: configure,
  }),
  survey: operation({
    summary: 'What first run needs: this node, the other machines, and folders that reach an agent on this computer.',
    input: Nothing,
    output: Survey,
    run: survey,
  }),
  doctor: operation({
    summary: 'Checks the set-up, and gives the fix for each problem.',
    input: z.strictObject({
      probe: z
        .boolean()
        .default(true)
        .describe('Ask each peer whether it takes files. That wakes a phone, so poll without'),
    }),
    output: Diagnosis,
    run: diagnose,
  }),
  peers: operation({
    summary: 'The peers, default first, and the pairing requests.',
    input: Nothing,
    output: PeerList,
    run: describePeers,
  }),
  addPeer: operation({
    summary: 'Adds a peer and says hello. It also accepts that peer’s pairing request.',
    input: z.strictObject({
      name: Name,
      node: Node.optional(),
      folder: z.string().min(1).optional(),
      plain: z.boolean().optional().describe('It runs no Waybill, and is sent bare files. The default for a phone'),
      direct: z.literal(true).optional().describe('Chosen anyway for a node that Taildrop can never reach'),
      port: Port.optional(),
      fingerprint: Fingerprint.optional(),
      addedAs: Name.optional().describe('The unconfirmed direct peer whose line this is, if not under `name`'),
      aliases: z.array(z.string().min(1)).default([]),
    }),
    output: PeerView.extend({
      whyDirect: z.string().optional().describe('What keeps Taildrop from its node'),
      renamedFrom: z.string().optional().describe('The guessed name that the one in a pasted line has replaced'),
    }),
    async run(engine, input) {
      const { peer, renamedFrom } = await addPeer(engine, input);
      const view = await (renamedFrom ? greetRenamed : greet)(engine, peer);
      const machines = view.via === 'direct' ? await engine.tailscale.machines().catch(() => []) : [];
      return {
        ...view,
        renamedFrom,
        whyDirect: machines.filter(({ nodeId }) => nodeId === view.nodeId).map(whyDirect)[0],
      };
    },
  }),
  pairPeer: operation({
    summary:
      'Says hello again, to a new node if one is given, and trusts the key that answers, or the fingerprint given. For after a reinstall.',
    input: z.strictObject({ name: Who, node: Node.optional(), fingerprint: Fingerprint.optional() }),
    output: PeerView,
    run: async (engine, input) => greet(engine, await pairAgain(engine, input)),
  }),
  updatePeer: operation({
    summary:
      'Renames a peer, makes it the default, or changes its aliases and rules. `onArrival: null` clears the rule.',
    input: z.strictObject({
      name: Who,
      rename: Name.optional(),
      makeDefault: z.boolean().optional(),
      aliases: z.array(z.string().min(1)).optional(),
      onArrival: ArrivalRule.nullable().optional(),
      autoReview: z.boolean().optional(),
    }),
    output: PeerView,
    async run(engine, input) {
      if (input.onArrival) {
        choosePeer(engine.settings.read(), input.name);
        await (await import('../../tasks/check-rule')).checkRule(engine, input.onArrival);
      }
      const { peer, renamed } = await updatePeer(engine, input);
      return (renamed ? greetRenamed : describePeer)(engine, peer);
    },
  }),
  removePeer: operation({
    summary: 'Stops trusting a peer, and cancels what is queued for it. Its transfers stay.',
    input: z.strictObject({ name: Who }),
    output: z.object({ removed: z.string(), cancelled: z.number() }),
    async run(engine, { name }) {
      const peer = choosePeer(engine.settings.read(), name);
      const cancelled = await cancelQueue(engine, peer);
      await removePeer(engine, peer);
      return { removed: peer.name, cancelled };
    },
  }),
  ignoreRequest: operation({
    summary: 'Drops a pairing request.',
    input: z.strictObject({ name: z.string(), node: z.string().optional() }),
    output: z.object({ ignored: z.number() }),
    run: ignoreRequest,
  }),
};
