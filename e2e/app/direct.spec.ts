import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { connect } from 'node:tls';
import { expect } from '@playwright/test';
import { cardOf, choose, drop, viewerOf } from '../support/app';
import { pastedLine, startInsideTailnet } from '../support/direct';
import { freePort } from '../support/port';
import { answerDialogs } from '../support/reading';
import { must, startSide } from '../support/waybill';
import { button, step, test } from './fixtures';

test('the picker pairs a tagged server directly, by one line and one confirmed fingerprint', async ({
  tailnet,
  keep,
  launch,
}) => {
  const desk = await tailnet.addNode('desk');
  const runner = await tailnet.addNode('runner', { tagged: true });
  await desk.cli('set', '--shields-up');
  const codex = await keep(startSide('codex', { socket: desk.socket }));
  const port = await freePort();
  await must(codex, 'config', 'directPort', String(port));
  const server = await keep(startInsideTailnet('runner', runner, 24455));
  await server.watch();
  const page = await (await launch(codex)).page();

  await page.getByRole('radio', { name: /runner.*connects directly/ }).check();
  await button(page, 'Pair').click();
  const pairing = page.getByRole('region', { name: 'Pair with runner' });
  await expect(pairing.getByLabel('Paste the line')).toBeVisible();
  await must(server, ...pastedLine(await pairing.getByRole('group').getByRole('code').innerText()));
  await expect(pairing).toContainText((await server.json<'peers'>('peer', 'list')).self.fingerprint);
  await button(pairing, 'It is the same').click();
  await expect(page.getByText('Paired with runner.')).toBeVisible();
  await button(page, 'Open inbox').click();

  await drop(page, [codex.write('plan.md', 'the plan')]);
  await expect(step(cardOf(page, 'plan.md'), 'Verified there')).toHaveAccessibleName('Done');
  await must(server, 'send', server.write('result.txt', 'it worked'));
  await expect(await choose(page, 'result.txt')).toContainText('From runner · proven');
  await expect(viewerOf(page)).toContainText('it worked');

  // Electron has a TLS library of its own, so its listener is tried too. A local process gets as far as the refusal.
  const key = readFileSync(path.join(server.home, 'secrets/key.pem'));
  const cert = JSON.parse(readFileSync(path.join(server.home, 'run/direct/certificate.json'), 'utf8')) as string;
  const socket = connect({ host: '127.0.0.1', port, key, cert, rejectUnauthorized: false });
  socket.write('GET /v1 HTTP/1.1\r\nhost: x\r\n\r\n');
  expect(String(await once(socket, 'data'))).toContain('HTTP/1.1 403');
  socket.destroy();
});

test('a pasted pairing line gives the peer its real name, and after a reinstall its new name and port', async ({
  tailnet,
  keep,
  launch,
}) => {
  const desk = await tailnet.addNode('desk');
  const runner = await tailnet.addNode('runner', { tagged: true });
  const codex = await keep(startSide('codex', { socket: desk.socket }));
  await must(codex, 'config', 'directPort', String(await freePort()));
  const server = await keep(startInsideTailnet('builder', runner, 24455));
  const app = await launch(codex);
  const page = await app.page();
  await page.getByRole('radio', { name: /runner.*connects directly/ }).check();
  await button(page, 'Pair').click();
  const pairing = page.getByRole('region', { name: 'Pair with runner' });
  const ours = pastedLine(await pairing.getByRole('group').getByRole('code').innerText());
  const { toAddUs = '' } = await server.json<'addPeer'>(...ours);

  await pairing.getByLabel(/paste the line/i).fill(`$ ${toAddUs}`);
  await button(pairing, 'Confirm').click();
  await server.watch();
  await expect(page.getByText('Paired with builder.')).toBeVisible();
  expect((await codex.json<'peers'>('peer', 'list')).peers).toMatchObject([{ name: 'builder', node: 'runner' }]);

  await button(page, 'Open inbox').click();
  await server.close();
  const reinstalled = await keep(startInsideTailnet('maker', runner, 24455));
  const line = (await reinstalled.json<'addPeer'>(...ours)).toAddUs ?? '';
  await reinstalled.watch();
  await codex.json('send', '-m', 'Are you there?');
  const asked = await answerDialogs(app, 1);
  await page.getByLabel(/paste the line/i).fill(`${line.replace(/ --port \d+/, '')} --port 24456`);
  await button(page, 'Confirm').click();
  await expect
    .poll(async () => (await codex.json<'peers'>('peer', 'list')).peers)
    .toMatchObject([{ name: 'maker', port: 24456 }]);
  expect(await asked.jsonValue()).toEqual([expect.stringContaining('a new key for builder')]);
});
