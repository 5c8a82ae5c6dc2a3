import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { type Input, invoke, type OperationName } from '../api';
import { createEngine } from '../create-engine';
import type { ReviewCall } from '../review/review';

export interface Letter {
  name: string;
  bytes: Buffer;
}

/** An engine in a scratch home, with no Tailscale. It is removed when the test ends. */
export async function startEngine(name: string, node: string) {
  const root = realpathSync.native(mkdtempSync(path.join(tmpdir(), `waybill-${name}-`)));
  const home = path.join(root, 'home');
  const downloads = path.join(root, 'Downloads');
  mkdirSync(downloads);
  const engine = createEngine({ WAYBILL_HOME: home, WAYBILL_TAILSCALE_SOCKET: path.join(root, 'none.sock') });
  onTestFinished(async () => {
    await engine.scheduler.stop();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });
  const call = <N extends OperationName>(operation: N, input: Input<N>, context?: ReviewCall) =>
    invoke(engine, operation, input, context);
  const write = (file: string, content: string | Buffer) => {
    const full = path.join(root, file);
    mkdirSync(path.dirname(full), { recursive: true });
    writeFileSync(full, content);
    return full;
  };
  await call('init', { name, node, watch: [downloads] });
  return {
    name,
    node,
    root,
    home,
    downloads,
    engine,
    call,
    write,
    receive: () => call('receive', {}),
    /** Lands envelopes in Downloads, long enough ago that none can still be growing. */
    land(...letters: Letter[]) {
      for (const letter of letters) utimesSync(write(path.join('Downloads', letter.name), letter.bytes), 1e9, 1e9);
    },
    /** Takes what has landed in Downloads before the engine sees it. */
    intercept(): Letter[] {
      return readdirSync(downloads)
        .sort()
        .map((file) => {
          const bytes = readFileSync(path.join(downloads, file));
          rmSync(path.join(downloads, file));
          return { name: file, bytes };
        });
    },
  };
}
export type Side = Awaited<ReturnType<typeof startEngine>>;

export const addPeer = (side: Side, other: Side) =>
  side.call('addPeer', { name: other.name, node: other.node, folder: other.downloads });

/** Lets the sides collect in turn until nothing is on its way. */
export async function collectAll(...sides: Side[]): Promise<void> {
  for (let turn = 0; turn < 3; turn++) for (const side of sides) await side.receive();
}

/** codex on desk and hermes on server, as each other's proven folder peers. */
export async function pairedSides() {
  const [codex, hermes] = await Promise.all([startEngine('codex', 'desk'), startEngine('hermes', 'server')]);
  await addPeer(codex, hermes);
  await addPeer(hermes, codex);
  for (const side of [codex, hermes, codex]) await side.receive();
  return { codex, hermes };
}

/** hermes, whose peer codex has never answered: anything that claims to be from codex is admitted as claimed. */
export async function unpairedHermes() {
  const hermes = await startEngine('hermes', 'server');
  const desk = path.join(hermes.root, 'desk');
  mkdirSync(desk);
  await hermes.call('addPeer', { name: 'codex', node: 'desk', folder: desk });
  return hermes;
}

/** Sends one small file, and has the recipient collect it. */
export async function transferOne(from: Side, to: Side, file = 'plan.md', content = '# Plan\n') {
  const { transferId: id } = await from.call('send', { paths: [from.write(file, content)], to: to.name });
  await to.receive();
  return { id, payload: path.join(to.home, 'inbox', id, 'payload', file) };
}
