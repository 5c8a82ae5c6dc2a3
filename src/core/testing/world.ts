import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { type Input, invoke, type OperationName, type Output } from '../api';
import { createEngine } from '../create-engine';
import type { Engine } from '../engine';
import { WaybillError } from '../system/errors';
import type { Letter } from './sides';

/*
 * Three real engines, with a test as the network between them. Each delivers into the other's `post` folder, from where
 * the test carries envelopes to its Downloads: late, twice, damaged or never.
 */

export const SIDES = [0, 1, 2] as const;
export type SideNumber = (typeof SIDES)[number];

export const FIRST_NAMES = ['codex', 'hermes', 'claude'] as const;
const NODES = ['desk', 'server', 'laptop'] as const;

export class Machine {
  readonly engine: Engine;
  readonly node: string;
  readonly post: string;
  readonly downloads: string;
  name: string;
  /** What it calls each other side, where that is a peer. */
  readonly labels = new Map<SideNumber, string>();
  /** On their way here, and all that ever were. */
  inFlight: Letter[] = [];
  readonly everPosted: Letter[] = [];

  constructor(
    readonly number: SideNumber,
    readonly root: string,
  ) {
    this.name = FIRST_NAMES[number];
    this.node = NODES[number];
    this.post = path.join(root, 'post');
    this.downloads = path.join(root, 'Downloads');
    const env = { WAYBILL_HOME: path.join(root, 'home'), WAYBILL_TAILSCALE_SOCKET: path.join(root, 'none.sock') };
    this.engine = createEngine(env);
    for (const other of SIDES) if (other !== number) this.labels.set(other, FIRST_NAMES[other]);
  }

  /** Undefined if Waybill refuses with a cause, as it may whatever a random user asks. */
  async try<N extends OperationName>(operation: N, input: Input<N>): Promise<Output<N> | undefined> {
    try {
      return await invoke(this.engine, operation, input);
    } catch (error) {
      if (error instanceof WaybillError && !['failed', 'bad-input'].includes(error.code)) return undefined;
      throw error;
    }
  }

  async receive(...letters: Letter[]): Promise<void> {
    for (const { name, bytes } of letters) {
      let file = path.join(this.downloads, name);
      for (let copy = 1; existsSync(file); copy++)
        file = path.join(this.downloads, name.replace('.zip', ` (${copy}).zip`));
      writeFileSync(file, bytes);
    }
    const { problems } = await invoke(this.engine, 'receive', { maxUnread: 0 });
    const unexpected = problems.filter(({ code }) => code !== 'misaddressed');
    if (unexpected.length > 0) throw new Error(JSON.stringify(unexpected));
  }

  setAway(away: boolean): void {
    const [from, to] = away ? [this.post, `${this.post}.away`] : [`${this.post}.away`, this.post];
    if (existsSync(from)) renameSync(from, to);
  }

  /** Takes what the others have just handed off for this side. */
  emptyPost(): Letter[] {
    const letters = (existsSync(this.post) ? readdirSync(this.post).sort() : []).map((name) => {
      const bytes = readFileSync(path.join(this.post, name));
      rmSync(path.join(this.post, name));
      return { name, bytes };
    });
    this.inFlight.push(...letters);
    this.everPosted.push(...letters);
    return letters;
  }

  addPeer(other: Machine) {
    return this.try('addPeer', { name: other.name, node: other.node, folder: other.post });
  }
}

export type World = readonly [Machine, Machine, Machine];

function machinesIn(root: string): World {
  const machine = (number: SideNumber) => new Machine(number, path.join(root, 'world', String(number)));
  return [machine(0), machine(1), machine(2)];
}

/** Carries everything until nothing more is sent. */
export async function deliverAll(world: World, afterEach: () => void | Promise<void>): Promise<void> {
  for (let round = 0; round === 0 || world.some(({ inFlight }) => inFlight.length > 0); round++) {
    if (round === 12) throw new Error('The sides never stop sending to each other.');
    for (const machine of world) {
      if (round > 0 && machine.inFlight.length === 0) continue;
      await machine.receive(...machine.inFlight.splice(0));
      await afterEach();
    }
  }
}

/** Pairs three sides once, and gives a function that puts them back as they were then. */
export async function prepareWorld(root: string): Promise<() => World> {
  const world = machinesIn(root);
  for (const machine of world) {
    for (const folder of [machine.post, machine.downloads]) mkdirSync(folder, { recursive: true });
    await machine.try('init', { name: machine.name, node: machine.node, watch: [machine.downloads] });
  }
  const emptyPosts = () => world.forEach((machine) => machine.emptyPost());
  for (const machine of world) {
    for (const other of world) if (other !== machine) await machine.addPeer(other).then(emptyPosts);
  }
  await deliverAll(world, emptyPosts);
  cpSync(path.join(root, 'world'), path.join(root, 'paired'), { recursive: true });
  return () => {
    rmSync(path.join(root, 'world'), { recursive: true });
    cpSync(path.join(root, 'paired'), path.join(root, 'world'), { recursive: true });
    return machinesIn(root);
  };
}
