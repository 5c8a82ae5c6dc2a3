import { setTimeout as sleep } from 'node:timers/promises';
import { cardsOf, startApp, transferOf } from '../e2e/support/app';
import { longConversation } from '../e2e/support/scene';
import { must } from '../e2e/support/waybill';
import { openDesktop, scrollThrough } from './app';
import { longestTasks } from './long-tasks';
import type { Benchmark } from './measure';
import { pairedSides } from './samples';

const TRANSFERS = 500;
const MOST_MS = 50;

/** Opens a long conversation, a quarter of it in Markdown, scrolls through it, and replies while another note arrives. */
export const conversation: Benchmark = async (report, later) => {
  const desktop = await openDesktop(later);
  const { codex, hermes } = await pairedSides(later);
  const newest = await longConversation(codex, hermes, TRANSFERS);
  const app = await startApp(hermes, desktop);
  later(app.close);
  const page = await app.page();
  await cardsOf(page).first().waitFor();
  await sleep(3000);

  async function measure(doing: string, work: () => Promise<void>) {
    const when = `${doing} a conversation of ${TRANSFERS} transfers`;
    report(await longestTasks(app, when, MOST_MS, () => work().then(() => sleep(1000))));
  }
  await measure('opening', async () => {
    await cardsOf(page).first().click();
    await page.locator('.transfer').first().waitFor();
    await page.locator('.card[data-new=false]').waitFor({ timeout: 120_000 });
  });
  await measure('scrolling', () => scrollThrough(page.locator('.stacked')));
  await measure('replying in', async () => {
    const arriving = must(codex, 'reply', newest, '--note', 'One more');
    await page.locator('.reply-box textarea').pressSequentially('Thank you, that is all for today.', { delay: 30 });
    await arriving;
    await page.keyboard.press('ControlOrMeta+Enter');
    await transferOf(page, 'Thank you').waitFor();
  });
};
