import { expect, type Page } from '@playwright/test';
import { choose, watchShell } from '../support/app';
import { MARK, test as base } from '../support/reading';
import { button } from './fixtures';

const test = base.extend<{ showNote: (note: string) => Promise<{ page: Page; shell: () => Promise<string[][]> }> }>({
  showNote: ({ sides: { codex, hermes }, launch }, use) =>
    use(async (note) => {
      await hermes.json('send', '--note', `The answer\n\n${note}`);
      const app = await launch(codex);
      const page = await app.page();
      await choose(page, 'The answer');
      return { page, shell: await watchShell(app) };
    }),
});

const noteIn = (page: Page) => page.frameLocator('.note-text iframe').locator('body');

test('a note is drawn as Markdown, at its own height, and keys still reach the window', async ({ showNote }) => {
  const { page } = await showNote(
    [
      'Requests go through `withRetries`. **테스트(48개)**가 3~5초, 7~9초 걸립니다.\nA typed line.',
      '- [x] Five tries\n- No retry of a 4xx',
      '| Try | Pause |\n| --- | ---: |\n| 1 | 100 |',
      '```ts\nconst tries = 5;\n```',
    ].join('\n\n'),
  );
  const note = noteIn(page);
  await expect(note.locator('strong')).toHaveText('테스트(48개)');
  await expect(note).toContainText('3~5초, 7~9초');
  await expect(note.locator('br')).toHaveCount(1);
  await expect(note.getByRole('listitem')).toHaveText(['☑ Five tries', 'No retry of a 4xx']);
  await expect(note.getByRole('cell', { name: '100' })).toHaveCSS('text-align', 'right');
  await expect(note.locator('.hljs-number')).toHaveText('5');
  const spare = async () =>
    ((await page.locator('.note-text iframe').boundingBox())?.height ?? NaN) -
    ((await note.boundingBox())?.height ?? NaN);
  await expect.poll(async () => Math.floor(await spare())).toBe(0);

  await note.locator('strong').click();
  await page.keyboard.press('ControlOrMeta+,');
  await expect(page.getByRole('dialog', { name: 'Settings' })).toBeVisible();
});

test('a note runs nothing and loads nothing, and a link shows its address first', async ({ showNote, bait }) => {
  const { page, shell } = await showNote(
    [
      `<script>${MARK}</script><img src="${bait.address}/tag.png"> &#x202E;gpj`,
      `![remote](${bait.address}/pixel.png) [script](javascript:${MARK}) [docs](${bait.address}/docs)`,
    ].join('\n\n'),
  );
  const note = noteIn(page);
  await expect(note).toContainText(`<script>${MARK}</script>`);
  await expect(note.locator('img, script, [href], [src]')).toHaveCount(0);

  const link = page.getByRole('group', { name: 'Link' });
  await note.getByRole('link', { name: 'script' }).click();
  await expect(link).toContainText('Only web and mail links are opened.');
  await note.getByRole('link', { name: 'docs' }).click();
  await button(link, 'Open link').click();
  await expect.poll(shell).toEqual([['browse', `${bait.address}/docs`]]);

  // Markup that did get in could still do nothing.
  const inside = await page.locator('.note-text iframe').evaluate(
    async (frame: HTMLIFrameElement, [address, mark]) => {
      const { body } = frame.contentDocument as Document;
      body.innerHTML = `<img src="${address}/late.png" onerror='${mark}'>`;
      await body
        .querySelector('img')
        ?.decode()
        .catch(() => undefined);
      return { title: body.ownerDocument.title, hasBridge: 'waybill' in (frame.contentWindow as Window) };
    },
    [bait.address, MARK] as const,
  );
  expect([inside, bait.connections()]).toEqual([{ title: '', hasBridge: false }, 0]);
});
