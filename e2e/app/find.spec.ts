import { expect, type Page } from '@playwright/test';
import { viewerOf } from '../support/app';
import { currentMatch, openFile, test } from '../support/reading';
import { pdfOf } from '../support/samples';
import { button } from './fixtures';

async function find(page: Page, words: string) {
  await viewerOf(page).click({ position: { x: 2, y: 80 } });
  await page.keyboard.press('ControlOrMeta+f');
  await expect(viewerOf(page).getByPlaceholder('Find in this file')).toBeFocused();
  await page.keyboard.insertText(words);
}

const tallyOf = (page: Page) => viewerOf(page).getByRole('search').getByRole('status');

test('find goes from match to match in long text, across its parts, and in a table', async ({ show }) => {
  const lines = Array.from({ length: 520_000 }, (_, n) => `${n + 1}`);
  lines[3000] = 'a Needle (1) and a NEEDLE (1)';
  lines[510_000] = 'the last needle (1)';
  const rows = Array.from({ length: 5000 }, (_, n) => `${n},${n === 4000 ? `${'x'.repeat(300)} 바늘` : 'y'}`);
  const { page } = await show({ 'a.txt': lines.join('\n'), 'b.csv': rows.join('\n') });
  const viewer = viewerOf(page);
  await expect(viewer.locator('.line').first()).toBeVisible();
  await find(page, 'needle (1)');
  for (const [tally, text] of [
    ['1 of 3', 'Needle (1)'],
    ['2 of 3', 'NEEDLE (1)'],
    ['3 of 3', 'needle (1)'],
    ['1 of 3', 'Needle (1)'],
  ] as const) {
    await expect(tallyOf(page)).toHaveText(tally);
    await expect.poll(() => currentMatch(viewer)).toBe(text);
    await page.keyboard.press('Enter');
  }
  await page.keyboard.insertText('?');
  await expect(tallyOf(page)).toHaveText('No matches');
  await page.keyboard.press('Escape');
  await expect(viewer.getByRole('search')).toBeHidden();

  await openFile(page, 'b.csv');
  await expect(viewer.getByRole('grid')).toBeVisible();
  await button(page, 'Find in this file').click();
  await viewer.getByPlaceholder('Find in this file').fill('바늘'.normalize('NFD'));
  await expect(viewer.getByRole('gridcell', { name: '4000', exact: true })).toBeInViewport();
  await expect.poll(() => currentMatch(viewer)).toBe('바늘');
});

test('find works in Markdown, a web page and a PDF', async ({ show }) => {
  const filler = (each: string) => each.repeat(200);
  const { page } = await show({
    'a.md': `${filler('Words\n\n')}one **two** three`,
    'b.html': `<style>/* one two */</style>${filler('<p>Words')}<p>one <b>two</b> three`,
    'c.pdf': pdfOf(Array.from({ length: 30 }, (_, n) => (n === 24 ? 'one two three' : 'Words'))),
  });
  const viewer = viewerOf(page);
  for (const [name, drawn] of [
    ['a.md', viewer],
    ['b.html', viewer.frameLocator('iframe').locator('body')],
    ['c.pdf', viewer],
  ] as const) {
    await openFile(page, name);
    await expect(drawn.getByText('Words').first()).toBeVisible();
    await find(page, 'one two');
    await expect(tallyOf(page)).toHaveText('1 of 1');
    await expect.poll(() => currentMatch(drawn)).toBe('one two');
  }
});
