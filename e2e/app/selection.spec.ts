import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import { answerPicker, cardOf, cardsOf, choose, paneOf, viewerOf, whilePaused } from '../support/app';
import { connectClient } from '../support/json-rpc';
import { writeClient } from '../support/scene';
import { must, pair, type Side, startSide, treeOf } from '../support/waybill';
import { button, fromMenu, inboxOf, step, test } from './fixtures';

/** Sends each name as a transfer, so that the list has them in this order. */
async function receiveEach({ codex, hermes }: Record<'codex' | 'hermes', Side>, ...names: string[]) {
  const ids: string[] = [];
  for (const name of names.toReversed()) {
    ids.unshift((await hermes.json('send', hermes.write(name, `inside ${name}`))).transferId);
    await must(codex, 'receive');
  }
  return ids;
}

const unreadOf = async (side: Side) =>
  (await side.json<'list'>('list', '--unread')).transfers.flatMap(({ roots }) => roots);
const selectedOf = (page: Page) => page.getByRole('option', { selected: true }).locator('strong');
const headingsOf = (page: Page) => cardsOf(page).locator('strong');

test('only a click, Enter or an action marks a transfer read', async ({ sides, launch }) => {
  await receiveEach(sides, 'a.txt', 'b.txt', 'c.txt', 'd.txt', 'e.txt');
  const page = await (await launch(sides.codex)).page();
  const list = page.getByRole('listbox');
  await expect(headingsOf(page)).toHaveCount(5);
  await expect(page.locator('iframe')).toHaveCount(0);
  for (const name of ['a.txt', 'b.txt']) {
    await list.press('ArrowDown');
    await expect(viewerOf(page)).toHaveText(`inside ${name}`);
  }
  await list.press('Enter');
  await expect(step(paneOf(page, 'b.txt'), 'Read')).toHaveAccessibleName('Done');
  await list.press('Delete');
  await expect(viewerOf(page)).toHaveText('inside c.txt');
  await cardOf(page, 'd.txt').click({ modifiers: ['ControlOrMeta'] });
  await cardOf(page, 'a.txt').click({ button: 'right' });
  await page.keyboard.press('Escape');
  await expect(list).toBeFocused();
  await choose(page, 'e.txt');
  await expect(step(cardOf(page, 'e.txt'), 'Read')).toHaveAccessibleName('Done');
  expect(await unreadOf(sides.codex)).toEqual(['a.txt', 'c.txt', 'd.txt']);

  await button(page, 'Mark all read').click();
  await expect.poll(() => unreadOf(sides.codex)).toEqual([]);
  await expect(list).toBeFocused();
});

test('a double click never acts on a second card, and Delete can be undone', async ({ sides, launch }) => {
  await receiveEach(sides, 'a.txt', 'b.txt', 'c.txt');
  const page = await (await launch(sides.codex)).page();
  /** The slowest of double clicks: the window has redrawn between the two. */
  const clickTwice = async (target: ReturnType<typeof button>, redrawn: () => Promise<void>) => {
    await target.click();
    await redrawn();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  };
  await button(page, 'Unread 3').click();
  await clickTwice(cardOf(page, 'a.txt'), () => expect(headingsOf(page)).toHaveText(['b.txt', 'c.txt']));
  await expect(viewerOf(page)).toHaveText('inside a.txt');

  await button(page, 'All').click();
  await expect(selectedOf(page)).toHaveText(['a.txt']);
  await clickTwice(button(page, 'Delete'), () => expect(button(paneOf(page, 'b.txt'), 'Delete')).toBeVisible());
  await button(page, 'Undo').click();
  await expect(headingsOf(page)).toHaveText(['a.txt', 'b.txt', 'c.txt']);
  await expect(viewerOf(page)).toHaveText('inside a.txt');
  await expect(page.getByRole('listbox')).toBeFocused();
  expect(await unreadOf(sides.codex)).toEqual(['b.txt', 'c.txt']);
});

test('Mark all read keeps to the search, tells no sender, and can be undone', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await receiveEach(sides, 'log-1.txt', 'log-2.txt', 'invoice.txt');
  const page = await (await launch(codex)).page();
  await page.getByRole('searchbox').fill('log-');
  await expect(cardsOf(page)).toHaveCount(2);
  await button(page, 'Mark all read').click();
  await expect(page.getByText('Marked 2 transfers as read.')).toBeVisible();
  expect(await unreadOf(codex)).toEqual(['invoice.txt']);
  await button(page, 'Undo').click();
  await expect.poll(() => unreadOf(codex)).toEqual(['log-1.txt', 'log-2.txt', 'invoice.txt']);

  // The ack of a transfer that is really opened comes after any that the others could have caused.
  await page.getByRole('searchbox').clear();
  await choose(page, 'invoice.txt');
  const states = async () => {
    await must(hermes, 'receive');
    return (await hermes.json<'list'>('list')).transfers.map(({ state }) => state);
  };
  await expect.poll(states).toEqual(['verified', 'verified', 'read']);
});

test('every quick press of Delete counts, and each Ctrl+Z brings one back', async ({ sides, launch }) => {
  await receiveEach(sides, 'a.txt', 'b.txt', 'c.txt', 'd.txt', 'e.txt');
  const app = await launch(sides.codex);
  const page = await app.page();
  await choose(page, 'b.txt');
  await expect(step(paneOf(page), 'Read')).toHaveAccessibleName('Done');
  const pressThrice = (key: string) =>
    whilePaused(app, async () => {
      for (let presses = 0; presses < 3; presses++) await page.keyboard.press(key);
    });
  await pressThrice('Delete');
  await expect(headingsOf(page)).toHaveText(['a.txt', 'e.txt']);
  await pressThrice('ControlOrMeta+z');
  await expect(headingsOf(page)).toHaveText(['a.txt', 'b.txt', 'c.txt', 'd.txt', 'e.txt']);
  await expect(selectedOf(page)).toHaveText(['b.txt']);
});

test('an undo that ends late leaves the selection where the person has put it', async ({ sides, launch }) => {
  await receiveEach(sides, 'a.txt', 'b.txt', 'c.txt');
  const app = await launch(sides.codex);
  const page = await app.page();
  await choose(page, 'a.txt');
  await page.keyboard.press('Delete');
  await expect(selectedOf(page)).toHaveText(['b.txt']);
  await whilePaused(app, async () => {
    await page.keyboard.press('ControlOrMeta+z');
    await choose(page, 'c.txt');
    // It takes its turn after the undo, and so shows when that is over.
    await button(page, 'Mark all read').click();
  });
  await expect(button(page, 'Undo')).toBeVisible();
  await expect(headingsOf(page)).toHaveText(['a.txt', 'b.txt', 'c.txt']);
  await expect(selectedOf(page)).toHaveText(['c.txt']);
});

test('a long conversation is deleted as one row, and comes back with its working copy', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await receiveEach(sides, 'older.txt');
  const { transferId: id } = await codex.json('send', writeClient(codex), '-m', 'The project.');
  await must(hermes, 'receive');
  const peer = connectClient(hermes);
  await peer.call('initialize');
  // So many that the list is drawn again while some have gone and some have not.
  for (let n = 0; n < 80; n++) await peer.call('reply', { id, note: `Reply ${n}` });
  await must(codex, 'receive');
  codex.write('client/new.md', 'New\n');
  const page = await (await launch(codex)).page();
  const changes = page.getByRole('checkbox', { name: 'Send my change to client/' });
  await choose(page, 'The project.');
  await expect(changes).toBeChecked();
  await expect(button(page, 'Unread 1')).toBeVisible();

  await page.keyboard.press('Delete');
  await expect(selectedOf(page)).toHaveText(['older.txt']);
  await page.keyboard.press('ControlOrMeta+z');
  await expect(selectedOf(page)).toHaveText(['The project.']);
  await expect(changes).toBeChecked();
  await must(codex, 'delete', id);
  await expect(changes).toBeHidden();
});

test('several cards are read, saved, forwarded and deleted at once', async ({ sides, keep, launch }) => {
  const { codex } = sides;
  const claude = await keep(startSide('claude'));
  await pair(codex, claude);
  await receiveEach(sides, 'a.txt', 'b.txt', 'c.txt', 'd.txt');
  const app = await launch(codex);
  const page = await app.page();
  const list = page.getByRole('listbox');
  await list.press('End');
  await list.press('Shift+ArrowUp');
  await expect(selectedOf(page)).toHaveText(['c.txt', 'd.txt']);
  await button(page, 'Mark as read').click();
  await expect.poll(() => unreadOf(codex)).toEqual(['a.txt', 'b.txt']);

  await choose(page, 'a.txt');
  await cardOf(page, 'c.txt').click({ modifiers: ['Shift'] });
  await expect(selectedOf(page)).toHaveText(['a.txt', 'b.txt', 'c.txt']);
  await cardOf(page, 'b.txt').click({ modifiers: ['ControlOrMeta'] });
  const copies = path.join(codex.root, 'copies');
  mkdirSync(copies);
  await answerPicker(app, [copies]);
  await cardOf(page, 'c.txt').click({ button: 'right' });
  await expect(page.getByRole('menuitem').first()).toBeFocused();
  await page.getByRole('menuitem', { name: 'Save to…' }).click();
  await expect(page.getByText('Saved to')).toBeVisible();
  expect(treeOf(copies)).toEqual({ 'a.txt': Buffer.from('inside a.txt'), 'c.txt': Buffer.from('inside c.txt') });

  await button(page, 'Forward…').click();
  await button(page, 'Send').click();
  await expect.poll(() => inboxOf(claude)).toMatchObject([{ roots: ['a.txt', 'c.txt'] }]);
  await expect(cardsOf(page)).toHaveCount(5);

  await list.press('ControlOrMeta+a');
  await expect(page.getByText('5 selected')).toBeVisible();
  await button(page, 'Delete').click();
  await expect(page.getByText('No transfers yet')).toBeVisible();
  await expect(page.locator('.list')).toBeFocused();
  await page.keyboard.press('ControlOrMeta+z');
  await expect(selectedOf(page)).toHaveCount(5);
});

test('cards are compact and dated, keep their extension, and a narrow window shows one side', async ({
  sides,
  launch,
}) => {
  const { codex, hermes } = sides;
  const long = `${'figures.pdf '.repeat(12)}-v2.xlsx`;
  const ids = await receiveEach(sides, long, 'b.txt', 'c.txt', 'd.txt', 'e.txt', 'old.txt');
  const events = path.join(codex.home, 'inbox', ids.at(-1) ?? '', 'events.jsonl');
  writeFileSync(events, readFileSync(events, 'utf8').replace(/"at":"[^"]+"/g, '"at":"2024-03-04T12:00:00.000Z"'));
  await must(hermes, 'send', '--note', 'Copy\nthis');
  const app = await launch(codex);
  const page = await app.page();
  await page.setViewportSize({ width: 1200, height: 780 });
  await expect(cardsOf(page).locator('time')).toHaveText([...Array<RegExp>(6).fill(/^\d\d:\d\d$/), 'Mar 4, 2024']);
  await expect(cardOf(page, 'old.txt')).toBeInViewport({ ratio: 1 });
  await expect(cardOf(page, long).locator('[data-part="-v2.xlsx"]')).toBeInViewport({ ratio: 0.99 });
  const pane = await choose(page, 'old.txt');
  await expect(pane).toContainText(ids.at(-1)?.slice(-8) ?? '?');
  await expect(pane.locator('.timeline time')).toHaveText([/^Mar 4, [\d:]+$/, /^[\d:]+$/, /^\w+ \d+, [\d:]+$/]);

  await page.setViewportSize({ width: 420, height: 780 });
  await expect(page.getByRole('listbox')).toBeHidden();
  await button(page, 'Back to the list').click();
  await expect(page.getByRole('listbox')).toBeFocused();
  await expect(pane).toBeHidden();
  await fromMenu(await choose(page, 'Copy'), 'Copy note');
  await expect.poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText())).toBe('Copy\nthis');
});

test('a selected row stays selected when a reply joins it', async ({ sides, launch }) => {
  const [first = ''] = await receiveEach(sides, 'a.txt', 'b.txt', 'c.txt');
  const page = await (await launch(sides.codex)).page();
  await choose(page, 'a.txt');
  await cardOf(page, 'b.txt').click({ modifiers: ['ControlOrMeta'] });
  await must(sides.hermes, 'reply', first, '-m', 'More');
  await expect(page.getByRole('img', { name: '2 transfers' })).toBeVisible();
  await expect(selectedOf(page)).toHaveText(['a.txt', 'b.txt']);
  await cardOf(page, 'a.txt').click({ modifiers: ['ControlOrMeta'] });
  await page.keyboard.press('Delete');
  await expect(headingsOf(page)).toHaveText(['a.txt', 'c.txt']);
});
