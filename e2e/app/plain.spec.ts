import { expect } from '@playwright/test';
import axe from 'axe-core';
import { cardOf, cardsOf, choose, drop, paneOf, viewerOf } from '../support/app';
import { asPhone } from '../support/phone';
import { must, startSide } from '../support/waybill';
import { button, needs, test } from './fixtures';

test('a phone is added with no pairing, and gets a dropped file under its own name', async ({
  tailnet,
  keep,
  launch,
}) => {
  const desk = await tailnet.addNode('desk');
  const phone = asPhone(await tailnet.addNode('phone'));
  const codex = await keep(startSide('codex', desk));
  const page = await (await launch(codex)).page();
  await page.getByRole('radio', { name: 'phone' }).check();
  await page.getByRole('switch', { name: 'It doesn’t run Waybill' }).check();
  await button(page, 'Add').click();
  await expect(page.getByText('phone is ready.')).toBeVisible();
  await page.getByRole('switch', { name: 'Take in files from phones' }).click();
  await button(page, 'Open inbox').click();

  await drop(page, [codex.write('report 10:30.pdf', 'report')]);
  await expect(cardOf(page, 'report')).toContainText('nothing further can be known');
  await expect(await choose(page, 'report')).toContainText('report 10:30.pdf → report 10_30.pdf');
  expect(await phone.fetch()).toEqual({ 'report 10_30.pdf': Buffer.from('report') });

  await phone.send(desk, { 'memo.txt': 'taken in by itself' });
  await expect(cardOf(page, 'memo.txt')).toContainText('Taken in');
});

test('files from a phone notify and share a card, and stay where they are until taken in', async ({
  tailnet,
  keep,
  launch,
  desktop,
}) => {
  needs('tray');
  const desk = await tailnet.addNode('desk');
  const phone = asPhone(await tailnet.addNode('phone'));
  const codex = await keep(startSide('codex', desk));
  await must(codex, 'peer', 'add', 'phone', '--plain');
  await phone.send(desk, { 'a.txt': 'from the phone', 'b.txt': 'and this' });
  const page = await (await launch(codex)).page();
  await expect
    .poll(desktop.notifications)
    .toContainEqual({ title: 'Came by Taildrop, sender unknown', body: 'a.txt and b.txt' });
  await phone.send(desk, { 'unwanted.txt': 'not for Waybill' });
  await expect(cardOf(page, 'unwanted.txt')).toContainText('Not taken in yet');
  await page.evaluate(axe.source);
  expect((await page.evaluate<axe.AxeResults>("axe.run('.work')")).violations).toEqual([]);

  await button(cardOf(page, 'unwanted.txt'), 'Leave').click();
  await expect(cardOf(page, 'unwanted.txt')).toBeHidden();
  await button(cardOf(page, 'a.txt and b.txt'), 'Take in').click();
  await expect(viewerOf(page)).toContainText('from the phone');
  await expect(paneOf(page)).toContainText('By Taildrop, sender unknown');
  await expect(paneOf(page)).not.toContainText(/verified/i);
  await expect(page.getByText('Not taken in yet')).toBeHidden();
  await expect(cardsOf(page)).toHaveCount(1);
  expect(Object.keys(await asPhone(desk).fetch())).toEqual(['unwanted.txt']);
});
