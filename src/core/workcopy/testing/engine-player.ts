import { cpSync, existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { hasCode } from '../../system/errors';
import { addPeer, collectAll, type Letter, type Side, startEngine } from '../../testing/sides';
import type { Choice, Fate, Files, Player } from './model';
import { snapshot } from './project';

export interface EngineLetter {
  id: string;
  from: Side;
  /** The envelope, which has not landed yet. */
  envelopes: Letter[];
}

export async function threeSides(): Promise<Side[]> {
  const sides = await Promise.all(['codex', 'hermes', 'claude'].map((name) => startEngine(name, `${name}-node`)));
  // Agents may write under a home, but not under /dev/shm.
  for (const side of sides) side.engine.env.HOME = side.root;
  for (const side of sides) for (const other of sides) if (other !== side) await addPeer(side, other);
  await collectAll(...sides);
  return sides;
}

const unless =
  (...codes: string[]) =>
  (error: unknown): undefined => {
    if (!hasCode(error, ...codes)) throw error;
  };

/** A side that is a real engine, with a real folder. */
export class EnginePlayer implements Player<EngineLetter> {
  private dir: string;
  private readonly lastFrom = new Map<Side, string>();

  constructor(
    private readonly side: Side,
    private readonly all: Side[],
    name: string,
  ) {
    this.dir = path.join(side.root, name);
  }

  files(): Files {
    const all = existsSync(this.dir) ? snapshot(this.dir) : {};
    return Object.fromEntries(Object.entries(all).filter(([, text]) => text !== '/'));
  }

  write(file: string, text: string | undefined): void {
    const full = path.join(this.dir, file);
    if (text === undefined) {
      rmSync(full, { force: true });
      return;
    }
    mkdirSync(path.dirname(full), { recursive: true });
    writeFileSync(full, text);
  }

  async send(index: number, { whole, reply, exclude }: Parameters<Player<EngineLetter>['send']>[1]) {
    const { side, dir } = this;
    const to = this.all[index] ?? side;
    const answered = reply ? this.lastFrom.get(to) : undefined;
    const parcel = { paths: [dir], exclude: exclude ? [`./${exclude}`] : [] };
    const inside = (omitted: { path: string }[]) => omitted.map((one) => one.path.replace(/^[^/]+\//, ''));
    const sendAs = (changes: boolean) =>
      answered
        ? side.call('reply', { ...parcel, changes, id: answered })
        : side.call('send', { ...parcel, changes, to: to.name });
    // Half the time it has not heard what became of its earlier sends.
    if (Object.values(this.files()).join('').length % 2 === 0) await side.receive();
    if (!existsSync(dir)) return { leftOut: [] };
    const sent = await sendAs(!whole).catch((error: unknown) =>
      hasCode(error, 'no-base') ? sendAs(false) : unless('no-changes', 'nothing-to-send')(error),
    );
    if (!sent) return { leftOut: inside((await side.call('preview', { ...parcel, to: to.name })).omitted) };
    const landed = to.intercept();
    const isIt = ({ name }: Letter) => name.includes(sent.transferId);
    to.land(...landed.filter((one) => !isIt(one)));
    return {
      letter: { id: sent.transferId, from: side, envelopes: landed.filter(isIt) },
      leftOut: inside(sent.omitted),
    };
  }

  async apply(letter: EngineLetter, choice: Choice, asAgent: boolean) {
    const how = choice === 'mirror' ? { mirror: true } : { conflicts: choice };
    const call = { caller: asAgent ? ('agent' as const) : undefined };
    const request = { id: letter.id, dir: this.dir, ...how };
    const result = await this.onceWhole(letter, () => this.side.call('apply', request, call));
    if (!result) return undefined;
    if (!result.written) throw new Error(`Nothing was written: ${JSON.stringify(result)}`);
    const { conflicts, held, keptIn, alreadyApplied } = result;
    return { conflicts, held, kept: keptIn ? Object.values(snapshot(keptIn)) : [], isNew: !alreadyApplied };
  }

  async decline(letter: EngineLetter) {
    const declining = () =>
      this.side.call('decline', { id: letter.id, dir: this.dir }).catch(unless('no-working-copy'));
    const result = await this.onceWhole(letter, declining);
    return !!result && !result.alreadyApplied;
  }

  async undo({ id }: EngineLetter) {
    const result = await this.side.call('undo', { id, dir: this.dir }).catch(unless('cannot-undo'));
    return !!result && !result.asEdit;
  }

  async drop(letter: EngineLetter, fate: Fate) {
    const { id, from } = letter;
    if (fate === 'cancel') await from.call('cancel', { id });
    if (fate === 'quarantine' || fate === 'ignore') await this.take(letter);
    if (fate !== 'quarantine') return;
    this.lastFrom.delete(from);
    await this.side.call('quarantine', { id });
  }

  async upkeep(what: 'copy' | 'move' | 'prune') {
    if (what === 'prune') {
      this.lastFrom.clear();
      await this.side.call('prune', { olderThanSeconds: 0, includeUnread: true });
    } else if (existsSync(this.dir)) {
      const next = `${this.dir}+`;
      if (what === 'move') renameSync(this.dir, next);
      else cpSync(this.dir, next, { recursive: true });
      this.dir = next;
    }
  }

  private async take({ id, from, envelopes }: EngineLetter): Promise<void> {
    this.side.land(...envelopes);
    await this.side.receive();
    this.lastFrom.set(from, id);
  }

  /** Changes whose start is missing can be used once their sender has heard so. */
  private async onceWhole<T>(letter: EngineLetter, work: () => Promise<T>): Promise<T | undefined> {
    await this.take(letter);
    return work().catch(async (error: unknown) => {
      unless('missing-base')(error);
      for (const side of [this.side, letter.from, this.side]) await side.receive();
      return work().catch(unless('missing-base'));
    });
  }
}
