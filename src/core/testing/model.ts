import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { namesIn } from '../system/files';
import type { Letter } from './sides';
import { deliverAll, FIRST_NAMES, type Machine, prepareWorld, SIDES, type World } from './world';

/* Random sequences of ordinary commands, checked against a record of what really happened to each transfer. */

interface Truth {
  id: string;
  from: Machine;
  to: Machine;
  /** Its bytes have been handed off. */
  left?: boolean;
  /** The recipient has at some time admitted it, refused a copy, or read it. */
  admitted?: boolean;
  refused?: boolean;
  read?: boolean;
  /** Its recipient's user put it in quarantine, and has not released it since. */
  quarantinedByHand?: boolean;
  /** Its sender has heard of such a quarantine; it has at some time been released from one. */
  knownQuarantined?: boolean;
  released?: boolean;
  /** Its sender's user cancelled it, and has not resent it since. */
  cancelled?: boolean;
  /** A user deleted a good copy, which is theirs to do. */
  deleted?: boolean;
  /** The network or a removed peer may have cost it an ack, which nothing repeats once the sender has had another. */
  mayLag?: boolean;
}

const WEIGHTS = {
  send: 5,
  deliverAll: 6,
  deliverOne: 3,
  lose: 1,
  repeat: 2,
  damage: 1,
  goAway: 1,
  comeBack: 1,
  renameSelf: 2,
  renamePeer: 2,
  followRename: 2,
  removePeer: 1,
  addPeer: 1,
  pairAgain: 1,
  read: 2,
  cancel: 2,
  resend: 2,
  quarantine: 3,
  release: 2,
  delete: 2,
  restore: 2,
  prune: 1,
};
type Action = keyof typeof WEIGHTS;

export interface Step {
  action: Action;
  side: (typeof SIDES)[number];
  /** Chooses among whatever the action needs: another side, a transfer, an envelope, a name. */
  pick: number;
}

const NAMES = [...FIRST_NAMES, 'gemini'];
const choose = <T>(items: readonly T[], pick: number) => items[pick % items.length];

class Model {
  private readonly truths: Truth[] = [];
  private readonly undoable: { machine: Machine; ref: string }[] = [];

  constructor(private readonly world: World) {}

  async play({ action, side, pick }: Step): Promise<void> {
    const me = this.world[side];
    const other = this.world[(side + 1 + (pick % 2)) % 3] as Machine;
    const label = me.labels.get(other.number);
    // The newest transfer is the likeliest choice, so that commands pile up on one.
    const truth = this.truths.at(-1 - (pick % 4 === 3 ? pick % this.truths.length : 0));
    const busy = me.inFlight.length > 0 ? me : (this.world.find(({ inFlight }) => inFlight.length > 0) ?? me);
    const takeOne = () => busy.inFlight.splice(pick % Math.max(1, busy.inFlight.length), 1);
    const on = (work: (truth: Truth) => Promise<unknown>) => () => truth && work(truth);

    const actions: Record<Action, () => unknown> = {
      send: async () => {
        const sent = label && (await me.try('send', { to: label, note: `note ${this.truths.length}` }));
        if (sent && 'transferId' in sent) this.truths.push({ id: sent.transferId, from: me, to: other });
      },
      deliverAll: () => busy.receive(...busy.inFlight.splice(0)),
      deliverOne: () => busy.receive(...takeOne()),
      lose: () => this.spoil(busy, takeOne()),
      repeat: () => me.receive(...[choose(me.everPosted, pick) ?? []].flat()),
      damage: () => busy.receive(...this.spoil(busy, takeOne())),
      goAway: () => me.setAway(true),
      comeBack: () => me.setAway(false),
      renameSelf: async () => (me.name = (await me.try('init', { name: choose(NAMES, pick) }))?.name ?? me.name),
      renamePeer: () => this.renamePeer(me, other, choose(NAMES, pick >> 1) ?? ''),
      followRename: () => this.renamePeer(me, other, other.name),
      removePeer: () => label && this.removePeer(me, other, label),
      addPeer: () => this.addPeer(me, other),
      pairAgain: () => label && me.try('pairPeer', { name: label }),
      read: on(async (it) => (it.read = !!(await it.to.try('read', { id: it.id })) || it.read)),
      cancel: on(async (it) => (it.cancelled = !!(await it.from.try('cancel', { id: it.id })) || it.cancelled)),
      resend: on((it) => this.resend(it)),
      quarantine: on(async (it) => {
        if (await it.to.try('quarantine', { id: it.id })) it.quarantinedByHand = it.refused = true;
      }),
      release: on(async (it) => {
        const copy = { id: `quarantine/${it.id}.manual` };
        const isQuarantined = await it.to.try('show', copy);
        const released = await it.to.try('release', copy);
        assert(!isQuarantined || released, 'what was put in quarantine by hand can always be released');
        if (released) Object.assign(it, { quarantinedByHand: false, released: true });
        else await it.to.try('release', { id: it.id });
      }),
      delete: on((it) => this.delete(it, pick % 5 === 4 ? it.from : it.to)),
      restore: () => {
        const last = this.undoable.pop();
        return last?.machine.try('undelete', { refs: [last.ref] });
      },
      prune: async () => {
        const { pruned = [] } = (await me.try('prune', { olderThanSeconds: 0, includeUnread: pick % 2 === 0 })) ?? {};
        for (const it of this.truths) it.deleted ||= it.to === me && !!it.admitted && pruned.includes(it.id);
      },
    };
    await actions[action]();
    await this.check();
  }

  /** Gives the letters with a byte changed in each. */
  private spoil(recipient: Machine, letters: Letter[]): Letter[] {
    for (const it of this.truths) it.mayLag ||= letters.length > 0 && it.from === recipient;
    return letters.map(({ name, bytes }) => ({
      name,
      bytes: Buffer.from(bytes).fill(~(bytes[60] ?? 0) & 255, 60, 61),
    }));
  }

  private async renamePeer(me: Machine, other: Machine, rename: string): Promise<void> {
    const name = me.labels.get(other.number);
    if (name && (await me.try('updatePeer', { name, rename }))) me.labels.set(other.number, rename);
  }

  private async removePeer(me: Machine, other: Machine, name: string): Promise<void> {
    for (const it of this.truths) {
      if (it.from !== me || it.to !== other) continue;
      it.cancelled ||= (await me.try('show', { id: it.id }))?.sending;
    }
    await me.try('removePeer', { name });
    me.labels.delete(other.number);
    for (const it of this.truths) it.mayLag ||= [it.from, it.to].every((end) => end === me || end === other);
  }

  private async addPeer(me: Machine, other: Machine): Promise<void> {
    if (!me.labels.has(other.number) && (await me.addPeer(other))) me.labels.set(other.number, other.name);
  }

  private async resend(it: Truth): Promise<void> {
    if (await it.from.try('resend', { id: it.id })) it.cancelled = false;
  }

  private async delete(it: Truth, machine: Machine): Promise<void> {
    const { ref, sending } = (await machine.try('show', { id: it.id })) ?? {};
    const result = ref && (await machine.try('deleteMany', { ids: [ref], undoable: true }));
    if (!ref || !result || result.deleted.length === 0) return;
    this.undoable.push({ machine, ref });
    it.deleted ||= !ref.startsWith('quarantine') || ref.endsWith('.manual');
    it.cancelled ||= sending;
    it.mayLag ||= machine === it.from;
  }

  /** What must hold after every step. */
  async check(): Promise<void> {
    for (const machine of this.world) {
      for (const { name } of machine.emptyPost()) {
        const it = this.truths.find(({ id }) => name.includes(id));
        assert(!it || it.to === machine, 'bytes reach only the peer that they were sent to');
        assert(!it?.cancelled, 'nothing leaves after a cancel');
        if (it) it.left = true;
      }
    }
    for (const it of this.truths) {
      const store = it.to.engine.store().root;
      const holds = [`inbox/${it.id}`, `quarantine/${it.id}.manual`].some((ref) =>
        existsSync(path.join(store, ref, 'envelope.zip')),
      );
      const sent = await it.from.try('show', { id: it.id });
      const arrived = await it.to.try('show', { id: it.id });
      it.admitted ||= holds;
      // A damaged repeat is refused even beside a good copy.
      it.refused ||= namesIn(path.join(store, 'quarantine')).some((name) => name.startsWith(it.id));
      it.refused ||= arrived?.events.some(({ event }) => event === 'quarantined');
      const happened = {
        handedOff: it.left,
        verified: it.admitted,
        read: it.read,
        rejected: it.refused,
        cancelled: it.cancelled,
      };
      const claim = Object.entries(happened).find(([state]) => state === sent?.state);
      assert(!claim || claim[1], `the sender says ${sent?.state ?? ''} only if that happened`);
      it.knownQuarantined ||= sent?.rejection?.reason === 'manual';
      const isConfirmed = sent?.state === 'verified' || sent?.state === 'read';
      assert(!(it.knownQuarantined && isConfirmed) || it.released, 'only a release undoes a quarantine');
      assert(sent?.mayArrive !== false || !it.left, 'a cancel says so if bytes had left');
      assert(arrived?.state !== 'read' || it.read, 'the recipient says read only if that happened');
      assert(holds || sent?.canResend || it.deleted, 'the last good copy survives unless its user deleted it');
    }
  }

  /** Everyone comes back and does what Waybill advises. Then both ends of each transfer must agree. */
  async finish(): Promise<void> {
    const { world } = this;
    const carryAll = () => deliverAll(world, () => this.check());
    for (const machine of world) machine.setAway(false);
    await carryAll();
    await this.repairPeers();
    await carryAll();
    const unconfirmed = [];
    for (const it of this.truths)
      if (!it.cancelled && (await it.from.try('show', { id: it.id }))?.canResend) unconfirmed.push(it);
    for (const it of unconfirmed) await this.resend(it).then(() => this.check());
    if (unconfirmed.length > 0) await carryAll();

    for (const it of this.truths) {
      const sent = await it.from.try('show', { id: it.id });
      if (!sent || it.cancelled || (it.mayLag && !sent.canResend) || !isPeer(it.from, sent.peerId)) continue;
      assert.equal(
        sent.state,
        it.quarantinedByHand ? 'rejected' : it.read ? 'read' : 'verified',
        'both sides agree in the end',
      );
    }
  }

  private async repairPeers(): Promise<void> {
    const { world } = this;
    for (const machine of world) {
      if (world.some((other) => other.number < machine.number && other.name === machine.name)) {
        machine.name = `other-${machine.node}`;
        await machine.try('init', { name: machine.name });
      }
    }
    for (const me of world) {
      const wrong = world.filter((other) => other !== me && me.labels.get(other.number) !== other.name);
      // Two peers may each have the other's name.
      if (wrong.length > 1) for (const other of wrong) await this.renamePeer(me, other, `was-${other.node}`);
      for (const other of wrong) await this.renamePeer(me, other, other.name).then(() => this.addPeer(me, other));
      await this.check();
    }
    await deliverAll(world, () => this.check());
    for (const me of world) {
      for (const { name, pairing } of (await me.try('peers', {}))?.peers ?? [])
        if (pairing === 'waiting') await me.try('pairPeer', { name }).then(() => this.check());
    }
  }
}

/** A peer that was removed before it had proven a key can't be known again. */
const isPeer = ({ engine }: Machine, peerId?: string) => engine.settings.read().peers.some(({ id }) => id === peerId);

const anyAction = fc.oneof(
  ...Object.entries(WEIGHTS).map(([action, weight]) => ({ arbitrary: fc.constant(action as Action), weight })),
);
const anyStep = fc.record({ action: anyAction, side: fc.constantFrom(...SIDES), pick: fc.nat(15) });
const firstSend = fc.record({ action: fc.constant('send' as const), side: fc.constantFrom(...SIDES), pick: fc.nat(1) });
const anySequence = fc
  .tuple(firstSend, fc.array(anyStep, { maxLength: 24, size: 'max' }))
  .map(([first, rest]) => [first, ...rest]);

/** Plays the given sequences and then random ones, `numRuns` in all. */
export async function checkModel(options: { seed: number; numRuns: number; examples?: Step[][] }): Promise<number> {
  // In memory where the system has such a folder: nothing here is about the disk, and syncing would take most of the time.
  const root = mkdtempSync(path.join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'waybill-model-'));
  let played = 0;
  try {
    const freshWorld = await prepareWorld(root);
    const property = fc.asyncProperty(anySequence, async (steps) => {
      const world = freshWorld();
      const model = new Model(world);
      try {
        for (const step of steps) await model.play(step);
        await model.finish();
        played++;
      } finally {
        for (const { engine } of world) await engine.scheduler.stop();
      }
    });
    await fc.assert(property, { ...options, examples: options.examples?.map((steps) => [steps]) });
    return played;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
