import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import type { Locator, Page } from '@playwright/test';
import { test as base } from '../app/fixtures';
import { type App, choose, viewerOf } from './app';

interface Shown {
  app: App;
  page: Page;
  /** Where the files were unpacked. */
  payload: string;
}

export const test = base.extend<{
  /** Receives these files as one transfer, and chooses it. */
  show: (files: Record<string, string | Buffer>) => Promise<Shown>;
  /** A web server of the test's own, which hostile samples try to reach. */
  bait: { address: string; connections: () => number };
}>({
  show: ({ sides: { codex, hermes }, launch }, use) =>
    use(async (files) => {
      for (const [name, content] of Object.entries(files)) hermes.write(`sample/${name}`, content);
      const { transferId } = await hermes.json('send', 'sample');
      const app = await launch(codex);
      const page = await app.page();
      await choose(page, 'sample/');
      return { app, page, payload: path.join(codex.home, 'inbox', transferId, 'payload', 'sample') };
    }),
  async bait({ keep }, use) {
    let connections = 0;
    const server = createServer((_request, response) => response.end()).on('connection', () => connections++);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    await keep({ close: () => server[Symbol.asyncDispose]() });
    await use({
      address: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      connections: () => connections,
    });
  },
});

/** The words that the find bar has marked as its current match, if they are in view. */
export const currentMatch = (within: Locator) =>
  within.evaluate(() => {
    const [range] = [...(CSS.highlights.get('current-match') ?? [])] as Range[];
    const { top = -1, bottom = 0 } = range?.getBoundingClientRect() ?? {};
    return top >= 0 && bottom <= innerHeight ? range?.toString() : undefined;
  });

/** Answers each of the system's dialogs with this button, and keeps what they asked. */
export const answerDialogs = ({ electron }: App, button: number) =>
  electron.evaluateHandle(({ dialog }, response) => {
    const asked: string[] = [];
    dialog.showMessageBox = (question: unknown) => {
      const { message, detail } = question as Electron.MessageBoxOptions;
      asked.push(`${message}\n${detail ?? ''}`);
      return Promise.resolve({ response, checkboxChecked: false });
    };
    return asked;
  }, button);

export const openFile = (page: Page, name: string) => page.getByRole('treeitem', { name }).click();
export const clipboardOf = ({ electron }: App) => electron.evaluate(({ clipboard }) => clipboard.readText());

/** Every hostile script here does this. */
export const MARK = 'document.title="ran"';
export const hasRun = (page: Page) => viewerOf(page).evaluate(() => document.title === 'ran');
