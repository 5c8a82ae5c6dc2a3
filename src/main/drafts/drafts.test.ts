import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addPeer, pairedSides, type Side, startEngine } from '../../core/testing/sides';
import { amountWords, barOf, glanceAt } from '../../locales/drafts';
import { english } from '../../locales/testing/sample';
import { boxDraftIn } from '../../shared/drafts';
import type { Draft } from './draft';
import { openDrafts } from './drafts';
import { type DraftEngine, draftEngine } from './engine';
import { draftFiles, type Given } from './files';

const NEVER = 3600;

/** The drafts of one run of the app, on a real engine. */
function run(side: Side, undoSeconds: number, replaced: Partial<DraftEngine> = {}) {
  const dir = path.join(side.home, 'drafts');
  let all: Draft[] = [];
  const drafts = openDrafts({
    engine: { ...draftEngine(side.call), ...replaced },
    files: draftFiles(dir, fs),
    undoSeconds: () => undoSeconds,
    visible: (wanted) => wanted,
    onChange: (now) => (all = now),
    log: (line) => expect.fail(line),
  });
  onTestFinished(() => drafts.close());
  const drop = async (given: Given[], to = side.engine.settings.read().peers.map(({ id }) => id)) => {
    const id = drafts.start({ stage: 'previewing', surface: 'window', to });
    await drafts.add(id, given);
    return id;
  };
  const until = (expected: object[]) => expect.poll(() => all, { timeout: 20_000 }).toMatchObject(expected);
  return { ...drafts, dir, drop, until, all: () => all };
}

const sentBy = async (side: Side) => (await side.call('list', { filter: 'sent' })).transfers;

test('a drop goes to the peer that it was made for, whichever is the default by then', async () => {
  const { codex, hermes } = await pairedSides();
  const drafts = run(codex, NEVER);
  const id = await drafts.drop([codex.write('plan.md', 'plan')]);
  await addPeer(codex, await startEngine('claude', 'laptop'));
  await codex.call('updatePeer', { name: 'claude', makeDefault: true });
  await drafts.send(id);
  expect((await hermes.receive()).received).toMatchObject([{ roots: ['plan.md'] }]);
});

test('a draft for a peer that has been removed goes nowhere, and is kept', async () => {
  const { codex, hermes } = await pairedSides();
  const drafts = run(codex, NEVER);
  const id = await drafts.drop([codex.write('plan.md', 'plan')]);
  await codex.call('removePeer', { name: 'hermes' });
  await codex.call('addPeer', { name: 'hermes', node: 'elsewhere', folder: hermes.root });
  await drafts.send(id);
  expect(drafts.all()).toMatchObject([{ stage: 'open', problem: { code: 'unknown-peer' } }]);
  expect(await sentBy(codex)).toEqual([]);
});

test('a yes to secrets covers only those that were shown', async () => {
  const { codex } = await pairedSides();
  const drafts = run(codex, NEVER);
  const id = await drafts.drop([codex.write('.env', 'TOKEN=1')]);
  await drafts.until([
    { stage: 'open', problem: { code: 'secret' }, contents: { stayed: [{ why: 'secret', count: 1 }] } },
  ]);
  drafts.change(id, { includeSecrets: true });
  await drafts.until([{ problem: undefined }]);
  await drafts.add(id, [codex.write('.ssh/id_ed25519', 'key')]);
  await drafts.send(id);
  expect(await sentBy(codex)).toEqual([]);
});

test('after a quit a pasted picture and its note come back unsent, and sending them clears the copy', async () => {
  const { codex, hermes } = await pairedSides();
  const before = run(codex, NEVER);
  const id = await before.drop([{ name: 'image.png', bytes: Buffer.from('pixels') }]);
  before.open(id);
  before.change(id, { note: 'Look' });
  await before.close();

  const after = run(codex, 0);
  await after.restore();
  expect(after.all()).toMatchObject([{ stage: 'open', note: 'Look' }]);
  await after.send(id);
  expect((await hermes.receive()).received).toMatchObject([{ note: 'Look', totalBytes: 6 }]);
  expect(readdirSync(after.dir)).toEqual([]);
});

test('after a crash in mid-send, a draft comes back only for the peers whose transfer was not packed', async () => {
  const { codex } = await pairedSides();
  const claude = await addPeer(codex, await startEngine('claude', 'laptop'));
  const real = draftEngine(codex.call);
  const hang = new Promise<never>(() => undefined);
  const before = run(codex, 0, {
    send: (draft) => real.send({ ...draft, sends: draft.sends.slice(0, 1) }).then(() => hang),
  });
  await before.drop([codex.write('plan.md', 'plan')]);
  await expect.poll(() => sentBy(codex), { timeout: 20_000 }).toHaveLength(1);

  const after = run(codex, 0);
  await after.restore();
  expect(after.all()).toMatchObject([{ stage: 'open', to: [claude.id] }]);
});

test('a send to a peer that is away is waiting, not sent', async () => {
  const { codex, hermes } = await pairedSides();
  renameSync(hermes.downloads, `${hermes.downloads}.unmounted`);
  const drafts = run(codex, 0);
  await drafts.drop([codex.write('plan.md', 'plan')]);
  await drafts.until([{ stage: 'done', sends: [{ result: 'waiting' }] }]);
});

test('a file that goes during the count stops the send, and the draft says why', async () => {
  const { codex } = await pairedSides();
  const drafts = run(codex, 0.001);
  const file = codex.write('plan.md', 'plan');
  const id = await drafts.drop([file]);
  await drafts.until([{ stage: 'ready' }]);
  rmSync(file);
  drafts.shown(id);
  await drafts.until([{ stage: 'open', problem: { code: 'file-missing' } }]);
  expect(existsSync(path.join(drafts.dir, id))).toBe(true);
});

test('a reply to a transfer that has been deleted meanwhile goes to its peer by itself', async () => {
  const { codex, hermes } = await pairedSides();
  await hermes.call('send', { note: 'Any news?' });
  const [question] = (await codex.receive()).received;
  const drafts = run(codex, NEVER);
  const id = drafts.start({ stage: 'open', to: [question?.peerId ?? ''], replyTo: question?.ref, note: 'Yes' });
  await codex.call('delete', { id: question?.ref ?? '' });
  await drafts.send(id);
  expect(drafts.all()).toMatchObject([{ stage: 'done', sends: [{ result: 'sent' }] }]);
  expect((await hermes.receive()).received).toMatchObject([{ note: 'Yes' }]);
});

test('what stays can be included, keeps its switch, and asks again about the secrets that it brings', async () => {
  const { codex, hermes } = await pairedSides();
  const files = {
    '.gitignore': 'build/\n',
    'a.md': 'a',
    '.env': 'TOKEN=1',
    'build/out.js': '',
    'build/.env': 'TOKEN=2',
  };
  for (const [name, text] of Object.entries(files)) codex.write(`site/${name}`, text);
  const drafts = run(codex, NEVER);
  const id = await drafts.drop([path.join(codex.root, 'site')]);
  const ignored = { consent: 'includeIgnored', paths: ['site/build/'] };
  await drafts.until([{ contents: { fileCount: 2, stayed: [{ paths: ['site/.env'] }, ignored] } }]);
  drafts.open(id);
  drafts.change(id, { includeSecrets: true });
  drafts.change(id, { includeIgnored: true });
  await drafts.until([{ includeSecrets: false, contents: { fileCount: 3, stayed: [{ count: 2 }, ignored] } }]);
  await drafts.send(id);
  const [arrived] = (await hermes.receive()).received;
  expect(arrived?.files.map((file) => file.path).sort()).toEqual(['site/.gitignore', 'site/a.md', 'site/build/out.js']);
});

test('a project goes as changes unless the person says whole, and with none it waits for them', async () => {
  const { codex, hermes } = await pairedSides();
  const dir = path.dirname(codex.write('client/a.md', 'a'));
  codex.write('client/b.md', 'b');
  await codex.call('send', { paths: [dir], changes: 'auto' });
  await hermes.receive();
  await codex.receive();
  const drafts = run(codex, 0);
  codex.write('client/b.md', 'edited');
  await drafts.drop([dir]);
  await drafts.until([{ stage: 'done' }]);
  expect((await hermes.receive()).received).toMatchObject([{ changeCount: 1 }]);

  const id = await drafts.drop([dir]);
  await drafts.until([{}, { stage: 'open', contents: { changed: 0 } }]);
  drafts.change(id, { changes: false });
  await drafts.send(id);
  expect((await hermes.receive()).received).toMatchObject([{ fileCount: 2 }]);
});

test('a project for two peers says that it goes as changes, and to whom it goes whole', async () => {
  const { codex, hermes } = await pairedSides();
  const dir = path.dirname(codex.write('site/a.md', 'a'));
  codex.write('site/b.md', 'b');
  await codex.call('send', { paths: [dir], changes: 'auto' });
  await hermes.receive();
  await addPeer(codex, await startEngine('claude', 'laptop'));
  codex.write('site/b.md', 'edited');
  const drafts = run(codex, NEVER);
  const id = await drafts.drop([dir]);
  await drafts.until([{ contents: { changed: 1, isWholeForSome: true } }]);
  expect(drafts.all().map((draft) => amountWords(english, draft))).toEqual([
    '2 files · 7 B to a peer that has not had it',
  ]);
  await drafts.send(id);
  expect((await hermes.receive()).received).toMatchObject([{ changeCount: 1 }]);
});

test('only a send that was stopped is called a failure', async () => {
  const { codex } = await pairedSides();
  const dir = path.dirname(codex.write('site/a.md', 'a'));
  await codex.call('send', { paths: [dir], changes: 'auto' });
  const drafts = run(codex, NEVER);
  await drafts.drop([dir]);
  await drafts.until([{ stage: 'open' }]);
  const floating = drafts.all().map((draft) => ({ ...draft, surface: 'floating' as const }));
  expect(glanceAt(english, floating)).toEqual({ lead: 'Nothing new for', tone: 'plain' });

  const id = await drafts.drop([codex.write('.env', 'TOKEN=1')]);
  await drafts.until([{}, { stage: 'open' }]);
  const { peers } = await codex.call('peers', {});
  const lead = () => drafts.all().map((draft) => barOf(english, draft, { peers, work: [] }).lead)[1];
  expect(lead()).toBe('Could not send .env to hermes');
  drafts.open(id);
  await drafts.dismiss(id);
  expect(lead()).toBe('Draft to hermes: .env');
});

test('a reply that fails gives way to the next one, and otherwise returns to its box', async () => {
  const { codex } = await pairedSides();
  const { ref: replyTo, conversation, peerId = '' } = await codex.call('send', { note: 'First' });
  const drafts = run(codex, NEVER, { send: () => Promise.reject(new Error('No')) });
  const begin = (note: string) => drafts.start({ stage: 'open', to: [peerId], replyTo, conversation, note });
  const inBox = () => boxDraftIn(drafts.all(), { conversation, peerId })?.note;
  const first = begin('One');
  await drafts.send(first);
  expect(inBox()).toBe('One');
  const sending = drafts.send(first);
  const second = begin('Two');
  await sending;
  expect(inBox()).toBe('Two');
  drafts.discard(second);
  expect(inBox()).toBeUndefined();
});

test('whatever the person does, a drop leaves once at most, and only after a full count in sight or a Send', async () => {
  const { codex } = await pairedSides();
  const transfer = await codex.call('send', { note: 'any' });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const step = fc.constantFrom('shown', 'second', 'second', 'second', 'open', 'discard', 'dismiss', 'send', 'quit');

  const property = fc.asyncProperty(fc.array(step, { maxLength: 12, size: 'max' }), async (steps) => {
    let sends = 0;
    const send = () => Promise.resolve([{ transfer }]).finally(() => (sends += 1));
    const engine = {
      send,
      preview: () => Promise.resolve({}),
      find: () => Promise.resolve(sends ? transfer : undefined),
    };
    rmSync(path.join(codex.home, 'drafts'), { recursive: true, force: true, maxRetries: 5 });
    let drafts = run(codex, 3, engine as Partial<DraftEngine>);
    const id = await drafts.drop(['plan.md']);
    // What the person has been promised: seconds counted in sight, or how it ended.
    let promised: number | 'unseen' | 'open' | 'discarded' | 'sent' | 'gone' = 'unseen';
    let sinceDiscard = 0;
    for (const each of steps) {
      await vi.advanceTimersByTimeAsync(each === 'second' ? 1000 : 0);
      if (each === 'quit') {
        await drafts.close();
        drafts = run(codex, 3, engine as Partial<DraftEngine>);
        await drafts.restore();
      } else if (each !== 'second') await drafts[each](id);

      if (promised === 'discarded') {
        if (each === 'open') promised = 'open';
        else if (each === 'quit' || each === 'dismiss' || (each === 'second' && ++sinceDiscard === 6))
          promised = 'gone';
      } else if (promised !== 'sent' && promised !== 'gone') {
        if (each === 'shown' && promised === 'unseen') promised = 0;
        else if (each === 'second' && typeof promised === 'number') promised = promised === 2 ? 'sent' : promised + 1;
        else if (each === 'open' || each === 'quit') promised = 'open';
        else if (each === 'discard') [promised, sinceDiscard] = ['discarded', 0];
        else if (each === 'send') promised = 'sent';
      }
      expect(sends).toBe(promised === 'sent' ? 1 : 0);
      if (promised === 'open') expect(drafts.all()).toMatchObject([{ stage: 'open' }]);
    }
    await drafts.close();
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
