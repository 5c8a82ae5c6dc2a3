import { appendFileSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright';
import { answerPicker, cardOf, paneOf, refocus, startApp, transferOf } from '../e2e/support/app';
import { must } from '../e2e/support/waybill';
import { openDesktop } from './app';
import { FEW_FILES, MANY_FILES } from './features';
import { type Benchmark, run, time } from './measure';
import { manyFiles, pairedSides } from './samples';

const PATIENCE_MS = 120_000;
const LOOK_EVERY_MS = 25;

const button = (within: Locator, name: string | RegExp) => within.getByRole('button', { name });

/** A project's round through the window, once: each step from its click until the window says that it is done. */
export const windowFeatures: Benchmark = async (report, later) => {
  const desktop = await openDesktop(later);
  for (const count of [FEW_FILES, MANY_FILES]) {
    const { codex, hermes } = await pairedSides(later);
    const source = manyFiles(hermes, count);
    const name = path.basename(source);
    for (const args of [['init'], ['add', '.']]) await run(['git', ...args], { cwd: source, env: hermes.env });
    await must(hermes, 'peer', 'share', 'codex', source, '--as', 'tree');
    await must(hermes, 'send', source, '--note', 'The project');
    await must(codex, 'receive');
    await hermes.watch();
    const app = await startApp(codex, desktop);
    later(app.close);
    const page = await app.page();
    page.setDefaultTimeout(PATIENCE_MS);
    const pane = paneOf(page);
    const bar = pane.getByRole('group', { name: 'Working copy' });

    async function step(work: string, clicked: Locator, outcome: Locator) {
      await clicked.waitFor();
      const start = performance.now();
      await clicked.click();
      // Playwright's own waiting soon looks only twice a second.
      while (!(await outcome.first().isVisible())) {
        if (performance.now() - start > PATIENCE_MS) throw new Error(`${work} did not end.`);
        await sleep(LOOK_EVERY_MS);
      }
      report({ work: `${work}, ${count.toLocaleString('en')} files`, waybill: time(performance.now() - start) });
    }

    await step('Opening a project', cardOf(page, name), pane.getByRole('treeitem'));
    await answerPicker(app, [codex.root]);
    await step('Making a working copy', button(pane, 'Make a working copy'), bar);

    appendFileSync(path.join(codex.root, name, '0/1.txt'), 'An edit\n');
    await refocus(page);
    await step('Sending one changed file', button(bar, 'Send changes'), transferOf(page, '1 changed file'));

    for (const folder of readdirSync(source))
      appendFileSync(path.join(source, folder, `${Number(folder) * 100}.txt`), 'An edit\n');
    const { transferId } = (await hermes.json<'list'>('list')).transfers.at(-1) ?? {};
    await must(hermes, 'reply', transferId ?? '', source, '--changes', '--note', 'Edited');
    const reply = transferOf(page, 'Edited');
    await step('Applying one file in a hundred', button(reply, /^Apply to/), button(reply, 'Undo apply'));

    const sheet = page.getByRole('dialog');
    await step('Listing the shares', page.getByRole('button', { name: 'Get files' }), sheet.getByText('tree'));
    await step('Getting the folder', button(sheet, /^Get\b/).first(), cardOf(page, 'Got from hermes'));
    await app.close();
  }
};
