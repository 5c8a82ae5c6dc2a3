import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dice } from './stress/support/plan';
import { attachProbe, createStriker, readJournal } from './stress/support/probe';
import { connectAgent } from './support/mcp';
import { available } from './support/needs';
import { useTailnet } from './support/network';
import { asPhone } from './support/phone';
import { must, pair, type Side, treeOf } from './support/waybill';

const textsIn = (dir: string) =>
  Object.fromEntries(Object.entries(treeOf(dir)).map(([name, bytes]) => [name, String(bytes)]));
const receivedBy = async (side: Side) => (await side.json<'list'>('list', '--received', '--all')).transfers;
const contentsOf = async (side: Side) =>
  (await receivedBy(side)).flatMap(({ payloadDir }) => Object.values(textsIn(payloadDir ?? ''))).sort();

describe.skipIf(!available('tailnet'))('plain files on a real tailnet', { timeout: 180_000 }, () => {
  const network = useTailnet();

  async function deskAndPhone() {
    const desk = await network.machine('codex');
    const phone = asPhone(await network.node('phone'));
    await must(desk, 'peer', 'add', 'phone', '--node', phone.node.name, '--plain');
    const waiting = async () => (await desk.json<'receive'>('receive')).plain;
    return { desk, phone, waiting };
  }

  test('are shown and left alone, and once taken in are one transfer that is never called verified', async () => {
    const { desk, phone, waiting } = await deskAndPhone();
    for (const command of [['doctor'], ['receive', '--plain']])
      expect((await desk.run(command)).stdout, 'with none in sight').toContain(`may be in ${desk.downloads}`);
    await phone.send(desk.node, { '사진.jpg': 'photo', 'scan.pdf': 'scan' });
    const expected = [
      { name: 'scan.pdf', size: 4, location: 'taildrop:scan.pdf' },
      { name: '사진.jpg', size: 5, location: 'taildrop:사진.jpg' },
    ];
    expect([await waiting(), await waiting()]).toEqual([expected, expected]);
    expect((await desk.run(['doctor'])).stdout).toMatch(/^2 plain files came by Taildrop/);
    expect((await desk.json('wait', '--next', '--timeout', '0')).error?.message).toContain('receive --plain');

    const { received, plain } = await desk.json<'receive'>('receive', '--plain');
    expect([received, plain]).toMatchObject([[{ identity: 'unknown', plain: true, state: 'unpacked' }], []]);
    const id = received[0]?.transferId ?? '';
    const notPruned = async () => (await desk.json<'prune'>('prune', '--older-than', '0s')).kept;
    for (const command of ['read', 'quarantine', 'verify', 'release', 'verify']) await must(desk, command, id);
    const { receipt, timeline, payloadDir } = await desk.json('show', id);
    expect(textsIn(payloadDir ?? '')).toEqual({ '사진.jpg': 'photo', 'scan.pdf': 'scan' });
    expect(receipt).toMatchObject({ identity: 'unknown', checks: [] });
    expect(timeline.map(({ state }) => state)).not.toContain('verified');
    expect((await desk.json('reply', id, '--note', 'thanks')).error?.code).toBe('sender-unknown');
    expect((await desk.json('hand', id, '--reply')).error?.code, 'before Codex starts').toBe('sender-unknown');
    expect((await desk.json('peer', 'on-arrival', 'phone', '--codex')).error?.code).toBe('plain-peer');
    expect((await desk.json<'list'>('list', '--peer', 'taildrop')).transfers).toMatchObject([{ transferId: id }]);
    expect(await phone.fetch(), 'no hello and no ack').toEqual({});

    expect(await notPruned()).toEqual([{ transferId: id, why: 'unsaved' }]);
    attachProbe(desk);
    await must(desk, 'save', id, 'Pictures');
    const synced = readJournal(desk).filter((entry) => entry.synced);
    const kept = synced.flatMap(({ size, names }) => (names?.length ? names : size));
    expect(kept, 'the saved files outlast a power cut').toEqual(expect.arrayContaining([5, 4, 'scan.pdf', '사진.jpg']));
    expect(await notPruned()).toEqual([]);
  });

  test('that share a name, or differ only in case, are all kept', async () => {
    const { desk, phone } = await deskAndPhone();
    for (const content of ['one', 'two']) await phone.send(desk.node, { 'photo.jpg': content });
    await phone.send(desk.node, { 'PHOTO.jpg': 'six' });
    await must(desk, 'receive', '--plain');
    await phone.send(desk.node, { 'photo.jpg': 'ten' });
    await must(desk, 'receive', '--plain');
    expect(await contentsOf(desk)).toEqual(['one', 'six', 'ten', 'two']);
  });

  test("are each taken in once while `file get --loop` moves them to Downloads, and a browser's never are", async () => {
    const { desk, phone, waiting } = await deskAndPhone();
    desk.write('Downloads/photo0.jpg', 'web 0');
    await must(desk, 'config', 'collectPlain', 'on');
    await desk.watch();
    // Once this is in, the watcher is known to be listening.
    await phone.send(desk.node, { 'first.jpg': 'first' });
    await expect.poll(() => contentsOf(desk)).toEqual(['first']);

    const get = ['file', 'get', '--loop', '--conflict=rename', desk.downloads];
    const racer = spawn(desk.node.tailscale, [`--socket=${desk.node.socket}`, ...get]);
    onTestFinished(() => void racer.kill());
    const photos = Array.from({ length: 6 }, (_, n) => [`photo${n % 4}.jpg`, `pic ${n}`] as const);
    for (const [name, content] of photos) {
      await phone.send(desk.node, { [name]: content });
      await desk.run(['receive', '--plain']);
    }
    desk.write('Downloads/invoice.pdf', 'web 1');
    await expect.poll(() => contentsOf(desk)).toEqual(['first', ...photos.map(([, content]) => content)]);
    expect(await waiting()).toEqual([]);
    expect(readdirSync(desk.downloads).length, 'what Tailscale moved stays').toBeGreaterThan(2);
  });

  test('survive a kill at any step of taking them in, and are stored once', async () => {
    const { desk, phone, waiting } = await deskAndPhone();
    attachProbe(desk);
    const strike = createStriker(dice());
    const sent: string[] = [];
    let kills = 0;
    for (let round = 0; round < 8; round++) {
      sent.push(`a${round}`, `b${round}`);
      await phone.send(desk.node, { 'a.jpg': `a${round}`, 'b.jpg': `b${round}` });
      if ((await strike(desk, 'any', ['receive', '--plain'])).struck) kills++;
      await must(desk, 'receive', '--plain');
    }
    expect(kills).toBeGreaterThan(3);
    expect([await contentsOf(desk), await waiting()]).toEqual([sent.sort(), []]);
  });

  test('go to a phone under their own names, a folder as a ZIP and a note as text, with no secret', async () => {
    const { desk, phone } = await deskAndPhone();
    for (const file of ['report.pdf', '10:30.txt', 'site/a/index.html', 'site/.env']) desk.write(file, file);
    mkdirSync(path.join(desk.root, 'site/empty'));
    const sent = await desk.json<'send'>('send', 'report.pdf', '10:30.txt', 'site', '--note', '읽어 줘', '--wait');
    expect(sent).toMatchObject({ status: 0, state: 'handedOff', plain: true, omitted: [{ path: 'site/.env' }] });
    expect(sent.sentAs).toContainEqual({ path: '10:30.txt', name: '10_30.txt' });

    const { 'site.zip': zip = '', ...others } = await phone.fetch();
    expect(others).toEqual({
      'report.pdf': Buffer.from('report.pdf'),
      '10_30.txt': Buffer.from('10:30.txt'),
      'note.txt': Buffer.from('읽어 줘'),
    });
    const listing = execFileSync('python3', ['-m', 'zipfile', '-l', desk.write('got.zip', zip)], { encoding: 'utf8' });
    expect(listing.match(/^site\S+/gm)).toEqual(['site/a/index.html', 'site/empty/']);
    expect(await desk.json<'doctor'>('doctor')).toMatchObject({ ok: true });
    expect((await desk.json('wait', sent.transferId, '--for', 'read')).error?.code).toBe('plain-peer');
    expect((await desk.json<'prune'>('prune', '--older-than', '0s')).pruned).toEqual([sent.transferId]);
  });

  test('queue for a phone that is away, can be cancelled, and resume after a kill with none sent twice', async () => {
    const { desk, phone } = await deskAndPhone();
    await phone.node.stop();
    const unwanted = await desk.json<'send'>('send', desk.write('unwanted.txt', 'no'));
    expect(unwanted).toMatchObject({ status: 3, state: 'queued', plain: true });
    await must(desk, 'cancel', unwanted.transferId);
    await phone.node.start();

    const video = randomBytes(24 * 2 ** 20);
    await network.throttle('40mbit');
    const sending = desk.spawn('send', desk.write('a.txt', 'first'), desk.write('video.mp4', video));
    const crossed = () => desk.node.txBytesTo(phone.node);
    await expect.poll(crossed, { timeout: 90_000 }).toBeGreaterThan(video.length * 0.6);
    sending.kill('SIGKILL');
    expect(Object.keys(await phone.fetch())).toEqual(['a.txt']);
    await network.throttle(undefined);
    await expect.poll(async () => (await desk.run(['retry'])).status, { timeout: 90_000 }).toBe(0);
    const fetched = await phone.fetch();
    expect([Object.keys(fetched), fetched['video.mp4']?.equals(video)]).toEqual([['video.mp4'], true]);
    expect(await crossed()).toBeLessThan(video.length * 1.5);
  });

  test('a plain peer that comes to run Waybill is paired, and keeps its history', async () => {
    const { desk, phone } = await deskAndPhone();
    await must(desk, 'send', '--note', 'before');
    const upgraded = await network.install('phone', phone.node.socket);
    await must(upgraded, 'peer', 'add', 'codex', '--node', desk.node.name);
    expect((await desk.json<'receive'>('receive')).requests).toMatchObject([{ mend: { operation: 'pairPeer' } }]);
    await must(desk, 'peer', 'pair', 'phone');
    await must(desk, 'send', '--note', 'after');
    for (const side of [upgraded, desk, upgraded, desk]) await must(side, 'receive');
    expect((await desk.json<'list'>('list', '--peer', 'phone')).transfers).toMatchObject([
      { note: 'after', state: 'verified' },
      { note: 'before', state: 'handedOff', plain: true },
    ]);
  });

  test('an agent sends the photo from the phone to Hermes', async () => {
    const { desk, phone } = await deskAndPhone();
    const hermes = await network.machine('hermes');
    await pair(desk, hermes);
    await phone.send(desk.node, { 'IMG_0042.jpg': 'photo' });
    const agent = await connectAgent(desk);
    onTestFinished(() => agent.client.close());

    const location = 'taildrop:IMG_0042.jpg';
    expect((await agent.use('receive')).plainFilesWaiting).toMatchObject({ count: 1, untrusted: [{ location }] });
    const { transfers } = await agent.use('take_in', { locations: [location] });
    const [{ payloadDir, untrusted }] = transfers as [{ payloadDir: string; untrusted: { paths: string[] } }];
    const paths = untrusted.paths.map((file) => path.join(payloadDir, file));
    expect(await agent.use('send', { paths, to: 'Hermes' })).toMatchObject({ state: 'handedOff' });
    const [arrived] = (await hermes.json<'receive'>('receive')).received;
    expect(readFileSync(path.join(arrived?.payloadDir ?? '', 'IMG_0042.jpg'), 'utf8')).toBe('photo');
  });
});
