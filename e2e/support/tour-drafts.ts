import { rmSync, truncateSync } from 'node:fs';
import path from 'node:path';
import type { Page } from 'playwright';
import { createTranslator, type Language } from '../../src/locales';
import { type App, drop, dragOver, openSettings } from './app';
import { must, type Side } from './waybill';

/** Stops at each screen that a drop, the header and Settings lead to. It sends nothing, and leaves no draft. */
export async function tourDrafts(
  app: App,
  side: Side,
  language: Language,
  visit: (screen: string, page: Page) => Promise<void>,
): Promise<void> {
  const t = createTranslator().getFixedT(language);
  const page = await app.page();
  const press = (name: string, on = page) => on.getByRole('button', { name, exact: true }).last().click();
  const stop = async (screen: string, text: string, on = page) => {
    await on.getByText(text).last().waitFor();
    await visit(screen, on);
  };
  for (const name of ['.env', 'index.md', 'style.css', 'build/out.js'])
    side.write(`site/${name}`, 'TOKEN=1\n'.repeat(900));
  const site = path.dirname(side.write('site/.gitignore', 'build/\n'));
  const huge = side.write('disk.img', '');
  truncateSync(huge, 80e9);

  await must(side, 'config', 'undoSeconds', '3600');
  await openSettings(page);
  await page.locator('option[value="3600"]').waitFor({ state: 'attached' });
  await visit('settings-general', page);
  await press(t('settings.tab.storage'));
  await stop('settings-storage', t('storage.nothing'));
  await press(t('settings.tab.peers'));
  await press(t('peers.edit'));
  await press(t('peers.remove'));
  await stop('settings-remove-peer', t('peers.removal.text'));
  await page.keyboard.press('Escape');

  const leave = await dragOver(page, [site], page.locator('[data-peer]').last());
  await page.locator('[data-peer][data-aimed=true]').waitFor();
  await visit('dragging', page);
  await leave('dragCancel');

  await drop(page, [huge]);
  await page.getByRole('button', { name: t('draft.discard') }).waitFor();
  await drop(page, [site]);
  await page.getByRole('timer').waitFor();
  await visit('counting', page);
  await press(t('draft.change'));
  const unsendable = side.write('site/back\\slash.txt', '');
  await drop(page, [side.write('figures.csv', '1,2\n')]);
  await stop('draft', t('draft.option.skipUnsendable', { count: 1 }));
  await press(t('draft.discard'));
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  rmSync(unsendable);
  await press(t('draft.discard'));

  if (process.platform === 'darwin') return;
  const target = await app.page('drop-target');
  await drop(target, [huge]);
  const panel = await app.page('drafts');
  await drop(target, [side.write('figures.csv', '1,2\n')]);
  await panel.getByRole('timer').waitFor();
  await visit('drop-panel', panel);
  await visit('drop-target', target);
  await press(t('common.undo'), panel);
  await press(t('draft.discard'), panel);
  await must(side, 'config', 'undoSeconds', '3');
}
