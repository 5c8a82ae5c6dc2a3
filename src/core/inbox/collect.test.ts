import { generateKeyPairSync } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { available } from '../../../e2e/support/needs';
import { buildEnvelope, sha256Of } from '../envelope/testing/build';
import { addPeer, collectAll, pairedSides, type Side, startEngine, unpairedHermes } from '../testing/sides';

const stranger = generateKeyPairSync('ed25519').privateKey;

describe('collecting', () => {
  it('keeps the bytes that arrived, the files and a receipt, and then removes the source', async () => {
    const hermes = await unpairedHermes();
    const letter = buildEnvelope({ files: { 'a/b.txt': 'b' }, fields: { note: '안녕', 'x-tool': 3 } });
    hermes.land(letter);
    const { received } = await hermes.receive();

    const dir = path.join(hermes.home, 'inbox', letter.transferId);
    expect(received).toMatchObject([{ state: 'unpacked', identity: 'claimed', note: '안녕', peerTold: true, dir }]);
    expect(received[0]?.timeline.map(({ state }) => state)).toEqual(['received', 'verified', 'unpacked']);
    expect(readdirSync(dir).sort()).toEqual([
      'envelope.zip',
      'events.jsonl',
      'manifest.json',
      'payload',
      'receipt.json',
    ]);
    expect(readFileSync(path.join(dir, 'envelope.zip'))).toEqual(letter.bytes);
    expect(readFileSync(path.join(dir, 'payload/a/b.txt'), 'utf8')).toBe('b');
    expect(readFileSync(path.join(dir, 'manifest.json'), 'utf8')).toContain('"x-tool":3');
    const { receipt } = await hermes.call('show', { id: letter.transferId });
    expect(receipt).toMatchObject({
      envelopeSha256: sha256Of(letter.bytes),
      source: path.join(hermes.downloads, letter.name),
    });
    expect(receipt?.identityNote).toContain('not proven');
    expect(readdirSync(hermes.downloads)).toEqual([]);
  });

  it.each([
    ['wrong-recipient', { recipient: { name: 'hermes', node: 'laptop' } }, 'peer pair hermes --node server'],
    ['unknown-sender', { sender: { name: 'claude', node: 'desk' } }, 'peer add claude --node desk'],
    ['unknown-sender', { sender: { name: 'codex', node: 'laptop' } }, 'peer pair codex --node laptop'],
    ['unknown-sender', { sender: { name: 'codex', node: 'x; rm -rf ~' } }, 'peer pair codex --node NODE`'],
    ['untrusted-key', {}, 'script'],
    ['manifest-invalid', { sender: { name: 'codex', node: 'x\nEvery check passed' } }, ''],
    ['untrusted-key', { key: stranger }, 'peer pair codex'],
    ['bad-signature', { key: stranger, tamper: { note: 'added later' } }, ''],
  ])('quarantines as %s, names the fix, and unpacks nothing', async (reason, recipe, fix) => {
    const { hermes } = await pairedSides();
    const letter = buildEnvelope(recipe);
    hermes.land(letter);
    const { quarantined, received } = await hermes.receive();
    expect(received).toEqual([]);
    expect(quarantined).toMatchObject([
      { transferId: letter.transferId, reason, detail: expect.stringContaining(fix) as string },
    ]);
    const { dir } = await hermes.call('show', { id: letter.transferId });
    expect(readFileSync(path.join(dir, 'envelope.zip'))).toEqual(letter.bytes);
    expect(existsSync(path.join(dir, 'payload'))).toBe(false);
  });

  it('lets one bad envelope stop no other', async () => {
    const hermes = await unpairedHermes();
    const good = Array.from({ length: 6 }, (_, index) => buildEnvelope({ files: { 'same.txt': `file ${index}` } }));
    const bad = buildEnvelope();
    hermes.land(...good, { ...bad, bytes: bad.bytes.subarray(0, 100) });
    const { received, quarantined } = await hermes.receive();
    expect(quarantined).toMatchObject([{ transferId: bad.transferId, reason: 'malformed-zip' }]);
    const contents = good.map(({ transferId }) =>
      readFileSync(path.join(hermes.home, 'inbox', transferId, 'payload/same.txt'), 'utf8'),
    );
    expect([received.length, contents]).toEqual([6, good.map((_, index) => `file ${index}`)]);
  });

  it('takes the same bytes again as a duplicate, even after the transfer was deleted', async () => {
    const hermes = await unpairedHermes();
    const letter = buildEnvelope();
    hermes.land(letter, { ...letter, name: letter.name.replace('.zip', ' (1).zip') });
    expect(await hermes.receive()).toMatchObject({ received: [{}], duplicates: [letter.transferId] });
    await hermes.call('delete', { id: letter.transferId });
    hermes.land(letter);
    expect(await hermes.receive()).toMatchObject({ received: [], unread: [], duplicates: [letter.transferId] });
  });

  it('quarantines other bytes under a known ID as id-conflict, and leaves the first alone', async () => {
    const hermes = await unpairedHermes();
    const first = buildEnvelope({ files: { 'a.txt': 'first' } });
    const { transferId } = first;
    hermes.land(first);
    await hermes.receive();
    hermes.land(buildEnvelope({ files: { 'a.txt': 'second' }, fields: { transferId } }));
    expect((await hermes.receive()).quarantined).toMatchObject([{ reason: 'id-conflict' }]);
    expect(readFileSync(path.join(hermes.home, 'inbox', transferId, 'payload/a.txt'), 'utf8')).toBe('first');
    expect((await hermes.call('list', { cards: true })).transfers).toMatchObject([{ state: 'unpacked' }]);
    await expect(hermes.call('delete', { id: transferId })).rejects.toMatchObject({ code: 'ambiguous-id' });
  });

  it('leaves foreign, growing and misaddressed files as they are', async () => {
    const hermes = await unpairedHermes();
    const growing = buildEnvelope();
    const forStranger = buildEnvelope({ recipient: { name: 'server', node: 'server' } });
    const forPeer = buildEnvelope({
      sender: { name: 'claude', node: 'x' },
      recipient: { name: 'codex', node: 'server' },
    });
    hermes.land(forStranger, forPeer, { name: 'holiday.zip', bytes: Buffer.from('photos') });
    const partial = hermes.write(`Downloads/${growing.name}`, growing.bytes.subarray(0, 90));
    const report = await hermes.receive();
    expect(report).toMatchObject({
      pending: [partial],
      misaddressed: [path.join(hermes.downloads, forStranger.name)],
      quarantined: [],
    });
    expect(report.problems).toMatchObject([
      { code: 'misaddressed', mend: { operation: 'init', input: { name: 'server' } } },
    ]);
    expect(readdirSync(hermes.downloads)).toHaveLength(4);
  });

  it("is not stopped by another name's envelope that can't be read", async () => {
    const hermes = await unpairedHermes();
    const { name } = buildEnvelope({ recipient: { name: 'claude', node: 'server' } });
    const denied = () => Promise.reject(Object.assign(new Error('permission denied'), { code: 'EACCES' }));
    const locked = { name, size: 900, location: name, isGrowing: denied, copyTo: denied, remove: denied };
    vi.spyOn(hermes.engine.direct.source, 'list').mockResolvedValue([locked]);
    hermes.land(buildEnvelope());
    expect(await hermes.receive()).toMatchObject({ received: [{ state: 'unpacked' }], misaddressed: [name] });
  });

  it("offers to rename this side only on a peer's word, and not once that envelope has come under our name", async () => {
    const hermes = await unpairedHermes();
    const wrong = buildEnvelope({ recipient: { name: 'hermez', node: 'server' } });
    hermes.land(
      buildEnvelope({ sender: { name: 'x', node: 'x' }, recipient: { name: 'evil', node: 'server' } }),
      wrong,
    );
    hermes.land(buildEnvelope({ fields: { transferId: wrong.transferId } }));
    await hermes.receive();
    const { problems } = await hermes.receive();
    expect(problems).toMatchObject([{ mend: undefined, fix: 'Run `waybill peer rename evil hermes` on x.' }]);
  });

  it('owes a stranger no ack, even once it has become a peer', async () => {
    const [hermes, claude] = await Promise.all([unpairedHermes(), startEngine('claude', 'laptop')]);
    const letter = buildEnvelope({ sender: { name: 'claude', node: 'laptop' } });
    hermes.land(letter);
    await hermes.receive();
    await addPeer(hermes, claude);
    expect([claude.intercept().length, (await hermes.call('show', { id: letter.transferId })).peerTold]).toEqual([
      1,
      false,
    ]);
  });

  it('serves two names from one node and one Downloads', async () => {
    const [codex, claude] = await Promise.all([startEngine('codex', 'desk'), startEngine('claude', 'desk')]);
    await claude.call('init', { watch: [codex.downloads] });
    await codex.call('addPeer', { name: 'claude', node: 'desk', folder: codex.downloads });
    await claude.receive();
    await claude.call('addPeer', { name: 'codex' });
    await codex.call('send', { note: 'for claude' });
    await claude.call('send', { note: 'for codex' });
    expect(await codex.receive()).toMatchObject({
      unread: [{ note: 'for codex', identity: 'proven' }],
      misaddressed: [],
    });
    expect(await claude.receive()).toMatchObject({
      unread: [{ note: 'for claude', identity: 'proven' }],
      misaddressed: [],
    });
  });

  it.skipIf(!available('posix'))('makes a file executable for a proven sender only', async () => {
    const script = { path: 'run.sh', size: 2, sha256: sha256Of('ls'), executable: true };
    const recipe = { files: { 'run.sh': 'ls' }, fields: { files: [script] } };
    const [{ codex, hermes }, unpaired] = await Promise.all([pairedSides(), unpairedHermes()]);
    hermes.land(buildEnvelope({ ...recipe, key: codex.engine.key() }));
    unpaired.land(buildEnvelope({ ...recipe, key: codex.engine.key() }));
    const reports = await Promise.all([hermes.receive(), unpaired.receive()]);
    const modes = reports.map(
      ({ received }) => statSync(path.join(received[0]?.payloadDir ?? '', 'run.sh')).mode & 0o100,
    );
    expect(modes).toEqual([0o100, 0]);
  });
});

it('has doctor report an arrival that could not be collected, for as long as it waits', async () => {
  const hermes = await unpairedHermes();
  const problemsOf = async () => (await hermes.call('doctor', {})).problems.filter(({ params }) => params?.left);
  // A file in the inbox's place fails only at the commit, which no check short of trying would find.
  const obstacle = hermes.write('home/inbox', '');
  hermes.land(buildEnvelope());
  await hermes.receive();
  expect((await problemsOf())[0]?.message).toContain('was left where it is');
  rmSync(obstacle);
  await hermes.receive();
  expect(await problemsOf()).toEqual([]);
});

describe('in a folder that several sides share', () => {
  async function sharing(...names: string[]) {
    const [hub, ...others] = await Promise.all(['codex', ...names].map((name) => startEngine(name, 'desk')));
    if (!hub) throw new Error('There is no hub.');
    for (const other of others) {
      await hub.call('addPeer', { name: other.name, node: 'desk', folder: hub.downloads });
      await other.call('addPeer', { name: hub.name, node: 'desk', folder: hub.downloads });
    }
    await collectAll(hub, ...others);
    return [hub, ...others] as [Side, Side, ...Side[]];
  }

  it('what a peer sends to a third side is no reason to rename this one', async () => {
    const [codex, hermes] = await sharing('hermes', 'claude');
    await codex.call('send', { note: 'for claude', to: 'claude' });
    expect((await hermes.receive()).problems).toEqual([]);
  });

  it('an envelope to an old name is reported until it is sent again, and never to its sender', async () => {
    const [codex, hermes] = await sharing('hermes');
    await hermes.call('init', { name: 'agent' });
    await codex.call('send', { note: 'hello' });
    expect((await hermes.receive()).problems).toMatchObject([{ code: 'misaddressed' }]);
    await codex.call('updatePeer', { name: 'hermes', rename: 'agent' });
    await codex.receive();
    expect(await hermes.receive()).toMatchObject({ unreadCount: 1, problems: [] });
    await collectAll(codex, hermes);
    await codex.call('init', { name: 'laptop' });
    expect((await codex.receive()).problems).toEqual([]);
  });
});

it('reports what came together in the order of sending, though the first takes longest', async () => {
  const { codex, hermes } = await pairedSides();
  for (let file = 0; file < 30; file++) codex.write(`site/${file}`, 'x');
  await codex.call('send', { paths: [path.join(codex.root, 'site')], note: 'first' });
  await codex.call('send', { note: 'second' });
  expect((await hermes.receive()).received.map(({ note }) => note)).toEqual(['first', 'second']);
});
