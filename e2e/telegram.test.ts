import { randomBytes, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { invoke } from '../src/core/api';
import { createEngine } from '../src/core/create-engine';
import { CHANNEL, CHAT_ID, FORUM, GROUP, startBotServer, TOKEN } from './support/telegram';
import { must, pair, type Side, startSide, treeOf } from './support/waybill';

let here: Side, there: Side;
beforeAll(async () => {
  [here, there] = await Promise.all([startSide('hermes'), startSide('codex')]);
  await pair(here, there);
});
afterAll(() => Promise.all([here.close(), there.close()]));

const connect = (apiRoot: string, token: string, ...args: string[]) =>
  here.run(['telegram', 'connect', '--api-root', apiRoot, ...args], token);

/** A connected bot, and a received folder that holds these files. */
async function setUp(files: Record<string, string | Buffer>, note = 'For you') {
  const telegram = await startBotServer();
  await connect(telegram.apiRoot, TOKEN, '--chat', CHAT_ID);
  const parent = randomUUID();
  for (const [name, content] of Object.entries(files)) there.write(`${parent}/post/${name}`, content);
  const { transferId: id } = await there.json(
    'send',
    path.join(there.root, parent, 'post'),
    '--note',
    note,
    '--include-secrets',
  );
  await must(here, 'receive');
  return {
    ...telegram,
    id,
    forward: (...args: string[]) => here.json<'forward'>('forward', id, ...args),
    names: () => telegram.posts.map(({ name }) => name),
    timesForwarded: async () =>
      (await here.json('show', id)).timeline.filter(({ state }) => state === 'forwarded').length,
  };
}

test('only a token and a chat that Telegram confirms are kept, and no chat is guessed', async () => {
  const { apiRoot } = await startBotServer();
  expect((await connect(apiRoot, '1:wrong', '--chat', CHAT_ID)).stderr).toContain('doesn’t accept the bot’s token');
  expect((await connect(apiRoot, '', '--chat', CHAT_ID)).stderr).toContain('not a bot token');
  expect((await connect(apiRoot, TOKEN, '--chat', '1')).stderr).toContain('chat not found');
  expect((await connect(apiRoot, TOKEN, '--find-chat')).stderr).toContain(
    '4242 (민수), -7 (Strangers), -100123:17 (Team / Design), -100456 (Releases), -789 (Family)',
  );
  expect(await here.json('telegram', 'status')).toEqual({ status: 0, telegram: null });

  await connect(`${apiRoot}/`, `\uFEFF ${TOKEN}\r\n`, '--chat', CHAT_ID);
  expect(await here.json('telegram', 'status')).toEqual({
    status: 0,
    telegram: { bot: '@parcel_bot', chat: '민수', chatId: CHAT_ID },
  });
  await must(here, 'telegram', 'disconnect');
  expect(await here.json('telegram', 'status')).toMatchObject({ telegram: null });
});

test('connecting never polls the bot unasked, and offers the chats that Hermes knows', async () => {
  const { apiRoot, methods } = await startBotServer();
  expect((await connect(apiRoot, TOKEN)).stderr).toContain('--find-chat');
  const telegram = [{ id: '-100:7', name: '작업방', type: 'group' }];
  here.write('.hermes/channel_directory.json', JSON.stringify({ platforms: { telegram } }));
  expect((await connect(apiRoot, TOKEN)).stderr).toContain('-100:7 (작업방)');
  expect((await connect(apiRoot, TOKEN, '--chat', CHAT_ID)).status).toBe(0);
  expect(methods).not.toContain('getUpdates');
});

test('a file reaches a topic, another topic, General and a channel, once each', async () => {
  const { apiRoot, forward, posts } = await setUp({ a: 'a' });
  for (const chat of [`${FORUM.id}:17`, `${FORUM.id}:42`, `${FORUM.id}:17`, `${FORUM.id}:1`, '@releases']) {
    expect((await connect(apiRoot, TOKEN, '--chat', chat)).status).toBe(0);
    expect(await forward()).toMatchObject({ status: 0 });
  }
  expect(posts.map(({ fields }) => [Number(fields.chat_id), fields.message_thread_id])).toEqual([
    [FORUM.id, '17'],
    [FORUM.id, '42'],
    [FORUM.id, undefined],
    [CHANNEL.id, undefined],
  ]);
  expect((await connect(apiRoot, TOKEN, '--chat', `${CHANNEL.id}:3`)).stderr).toContain('Releases has no topics');
});

test('a group that is upgraded is followed to its new ID, and nothing is posted twice', async () => {
  const { apiRoot, forward, posts, moves, methods } = await setUp({ a: 'a', b: 'b', c: 'c' });
  await connect(apiRoot, TOKEN, '--chat', String(GROUP.id));
  await forward('post/a');
  moves.set(String(GROUP.id), FORUM.id);
  await forward('post/b');
  expect(await forward()).toMatchObject({ status: 0, posted: ['post/c'] });
  expect(posts.map(({ fields }) => Number(fields.chat_id))).toEqual([GROUP.id, FORUM.id, FORUM.id]);
  expect(methods.filter((method) => method === 'sendDocument')).toHaveLength(4);
});

test('only the files and folders named are posted, and none if a name is wrong', async () => {
  const { forward, names } = await setUp({ 'pictures/1.png': '1', 'pictures.txt': 'p', '구성안.md': 'o' });
  expect(await forward('post/pictures', 'post/2.png')).toMatchObject({ status: 2, error: { code: 'no-such-file' } });
  expect(await forward('pictures/', 'post/구성안.md'.normalize('NFD'))).toMatchObject({ status: 0 });
  expect(names()).toEqual(['1.png', '구성안.md']);
});

test('files are posted as documents with their very bytes and names, once, even by two commands at a time', async () => {
  const files = { 'a; b.png': randomBytes(2_000_000), '표지.jpg': randomBytes(100) };
  const { forward, posts, timesForwarded } = await setUp(files, `<b>${'길다'.repeat(1000)}`);

  expect(await Promise.all([forward(), forward('--again')])).toMatchObject([{ status: 0 }, { status: 0 }]);

  expect(posts.map(({ name, bytes }) => [name, bytes.toString('base64')])).toEqual(
    Object.entries(files).map(([name, bytes]) => [name, bytes.toString('base64')]),
  );
  expect(posts[0]?.fields).toEqual({
    chat_id: CHAT_ID,
    disable_content_type_detection: 'true',
    caption: expect.stringMatching(/^codex .*<b>길다.*…$/s) as string,
  });
  expect(String(posts[0]?.fields.caption).length).toBeLessThanOrEqual(1024);
  expect(await timesForwarded()).toBe(1);
});

test('a pause that Telegram asks for is kept, and a long one is left to the person', async () => {
  const { forward, fates, posts } = await setUp({ a: 'a', b: 'b', c: 'c' });
  fates.push('post', { retryAfter: 1 }, 'post', { retryAfter: 3600 });
  expect(await forward()).toMatchObject({ status: 3, error: { code: 'telegram-busy' } });
  expect((posts[1]?.at ?? 0) - (posts[0]?.at ?? 0)).toBeGreaterThan(990);
  expect(await forward()).toMatchObject({ status: 0, posted: ['post/c'] });
});

test.each(['lose-answer', 'crash'] as const)('after %s, a file is posted again only if asked', async (fate) => {
  const { forward, fates, names, timesForwarded } = await setUp({ a: 'a', b: 'b' });
  fates.push(fate);
  expect(await forward()).toMatchObject({ status: 3, error: { code: 'telegram-no-answer' } });
  expect(await forward()).toMatchObject({ status: 3, skipped: [{ path: 'post/a', why: 'maybe-posted' }] });
  expect(names()).toEqual(['a', 'b']);
  expect(await timesForwarded()).toBe(0);

  expect(await forward('--again')).toMatchObject({ status: 0, posted: ['post/a'] });
  expect(await timesForwarded()).toBe(1);
});

test('what surely wasn’t posted is tried again, and the token is in no output and no file but its own', async () => {
  const { forward, fates, stop } = await setUp({ a: 'a' });
  fates.push('refuse');
  const refused = await forward();
  stop();
  const unreachable = await forward();
  expect([refused, unreachable]).toMatchObject([{ status: 1 }, { status: 3, error: { code: 'telegram-unreachable' } }]);
  await connect((await startBotServer()).apiRoot, TOKEN, '--chat', CHAT_ID);
  expect(await forward()).toMatchObject({ posted: ['post/a'] });

  expect(JSON.stringify([refused, unreachable])).not.toContain(TOKEN);
  const holders = Object.entries(treeOf(here.home)).filter(([, bytes]) => bytes.includes(TOKEN));
  expect(holders.map(([file]) => file)).toEqual(['secrets/telegram.json']);
  expect(await here.json('send', path.join(here.home, 'secrets', 'telegram.json'))).toMatchObject({ status: 1 });
});

test('credentials and empty files are left out, and named', async () => {
  const { forward, names } = await setUp({ '.env': 'KEY=made-up', a: 'a', empty: '' });
  expect((await forward()).skipped).toEqual([
    { path: 'post/.env', why: 'credential' },
    { path: 'post/empty', why: 'empty' },
  ]);
  expect(names()).toEqual(['a']);
});

test('nothing is posted if a file has changed, or the transfer is in quarantine', async () => {
  const { id, forward, posts } = await setUp({ a: 'a', b: 'b' });
  const edited = path.join(here.home, 'inbox', id, 'payload', 'post', 'b');
  writeFileSync(edited, 'c');
  expect(await forward()).toMatchObject({ status: 1, error: { code: 'changed' } });
  writeFileSync(edited, 'b');
  await must(here, 'quarantine', id);
  expect(await forward()).toMatchObject({ error: { code: 'wrong-state' } });
  expect(posts).toEqual([]);
});

test('a file past the limit of Telegram’s own server is refused before any is posted', async () => {
  const { id } = await setUp({ a: 'a', 'film.mp4': Buffer.alloc(50 * 2 ** 20 + 1) });
  const request = vi.spyOn(https, 'request').mockImplementation(() => {
    throw new Error('No test may leave this machine.');
  });
  onTestFinished(() => request.mockRestore());
  here.write('waybill/secrets/telegram.json', JSON.stringify({ token: TOKEN, chatId: CHAT_ID, bot: '@b', chat: 'c' }));

  await expect(invoke(createEngine(here.env), 'forward', { id })).rejects.toMatchObject({ code: 'telegram-too-large' });
  expect(request).not.toHaveBeenCalled();
});
