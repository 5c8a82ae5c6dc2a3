import type { JSONRPCResponse } from 'json-rpc-2.0';
import { afterAll, beforeAll, expect, test } from 'vitest';
import * as z from 'zod';
import { operations } from '../src/core/api';
import { connectClient } from './support/json-rpc';
import { must, pair, type Side, startSide } from './support/waybill';

type Schemas = Record<string, Record<'params' | 'result', z.core.JSONSchema.JSONSchema>>;

let here: Side, there: Side;
beforeAll(async () => {
  [here, there] = await Promise.all([startSide('hermes'), startSide('codex')]);
  await pair(here, there);
});
afterAll(() => Promise.all([here.close(), there.close()]));

const connect = () => connectClient(here);

test('a transfer is told as it happens, as the schema says, and a later client rebuilds the same timeline', async () => {
  const { call, events, leave } = connect();
  await call('initialize', { clientInfo: { name: 'test' } });
  const sent = await call('send', { paths: [here.write('보고서.bin', Buffer.alloc(3_000_000, 1))] });
  await must(there, 'receive');
  const timeline = () => events.flatMap((event) => (event.type === 'transfer' ? event.events : []));
  await expect.poll(() => timeline().at(-1)?.event).toBe('verified');
  expect(await leave()).toBe(0);

  const activity = events.filter((event) => 'transferId' in event && event.type !== 'transfer');
  expect(activity.map(({ type }) => type).join()).toMatch(/^started(,progress)+,completed$/);
  const schema = JSON.parse((await here.run(['serve', '--schema'])).stdout) as Record<string, Schemas>;
  expect(Object.keys(schema.methods ?? {})).toEqual(['initialize', 'cancelRequest', ...Object.keys(operations)]);
  z.fromJSONSchema(schema.methods?.send?.result ?? false).parse(sent);
  for (const event of events) z.fromJSONSchema(schema.notifications?.[event.type]?.params ?? false).parse(event);

  const later = connect();
  await later.call('initialize');
  expect((await later.call('show', { id: sent.transferId })).events).toEqual(timeline());
  await later.leave();
});

test('a wait holds up no other call, and ends when it is cancelled or the client leaves', async () => {
  const { client, call, leave } = connect();
  await call('initialize', { watch: false });
  const params = { id: (await call('send', { note: 'Hello' })).transferId, for: 'reply' };
  const wait = (id: string) => client.requestAdvanced({ jsonrpc: '2.0', id, method: 'wait', params });
  const cancelled = wait('one');
  const abandoned = wait('two');

  await call('cancelRequest', { id: 'one' });
  expect(await cancelled).toMatchObject({ error: { code: 3, data: { code: 'timed-out' } } });
  expect(await Promise.race([abandoned, call('list')])).toHaveProperty('transfers');
  expect(await leave()).toBe(0);
  expect(await abandoned).toHaveProperty('error');
});

test('each bad message gets its own error, and the next one is still served', async () => {
  const request = (id: number, method: string, params?: object) =>
    JSON.stringify({ jsonrpc: '2.0', id, method, params });
  const lines = [
    `\uFEFF${request(1, 'list')}`,
    request(2, 'initialize', { watch: false }),
    '{ not json',
    '[null]',
    '',
    request(3, 'toString'),
    request(4, 'show', { id: 5 }),
    request(5, 'show', { id: 'nothing' }),
    request(6, 'initialize'),
    request(7, 'settings'),
  ];
  const { stdout, stderr, status } = await here.run(['serve'], lines.join('\r\n'));
  const answers = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as JSONRPCResponse);
  expect(answers.map(({ id, error }) => `${id}: ${error?.code ?? 'ok'}`).sort()).toEqual([
    '1: 2',
    '2: ok',
    '3: -32601',
    '4: -32602',
    '5: 2',
    '6: 2',
    '7: ok',
    'null: -32600',
    'null: -32700',
  ]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
});
