import { randomBytes } from 'node:crypto';
import { expect, type Locator } from '@playwright/test';
import { answerPicker, type App, choose, whilePaused } from '../support/app';
import { roundTrip } from '../support/scene';
import { must } from '../support/waybill';
import { bar, button, test } from './fixtures';

test.skip(process.platform === 'win32', 'a process is paused by a signal');

async function pressAndSee(app: App, control: Locator, lead: string) {
  const shown = bar(control.page(), lead);
  await expect(control).toBeEnabled();
  await whilePaused(app, async () => {
    await control.click();
    await expect(shown.getByRole('progressbar')).toBeVisible();
  });
  await expect(shown).toBeHidden();
}

test('a long Verify or Save shows its bytes in a bar, and never passes for an arrival', async ({ sides, launch }) => {
  const { codex, hermes } = sides;
  await must(hermes, 'send', hermes.write('disk.img', randomBytes(2 ** 26)));
  await must(codex, 'receive');
  const app = await launch(codex);
  const page = await app.page();
  const pane = await choose(page, 'disk.img');
  const seen = await page.evaluateHandle(() => {
    const texts = new Set<string>();
    new MutationObserver(() => {
      for (const each of document.querySelectorAll('.bar, .card progress'))
        texts.add(each.textContent || 'progress on a card');
    }).observe(document.body, { subtree: true, childList: true, characterData: true });
    return texts;
  });

  await pressAndSee(app, button(pane, 'Verify again'), 'Verifying…');
  await answerPicker(app, [codex.root]);
  await pressAndSee(app, button(pane, 'Save to…'), 'Saving…');
  await expect(page.getByText('Saved to')).toBeVisible();
  const texts = await seen.evaluate((all) => [...all].join('\n'));
  expect(texts).toMatch(/^Verifying….+ of 67 MB/m);
  expect(texts).toMatch(/^Saving….+ of 67 MB/m);
  expect(texts).not.toContain('progress on a card');
});

test('a long Apply, and its undo, say that they are under way', async ({ sides: { codex, hermes }, launch }) => {
  await roundTrip(codex, hermes);
  const app = await launch(codex);
  const pane = await choose(await app.page(), 'Add retries');
  await pressAndSee(app, pane.getByRole('button', { name: 'Apply to' }), 'Applying the changes…');
  await pressAndSee(app, button(pane, 'Undo apply'), 'Putting your copy back…');
});
