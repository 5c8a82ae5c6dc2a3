import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { _electron, type ElectronApplication, type Locator, type Page } from 'playwright';
import { ensureElectron } from '../../scripts/setup/electron';
import type { Desktop } from './desktop';
import { waitUntil } from './lifetime';
import type { Side } from './waybill';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

export interface App {
  electron: ElectronApplication;
  /** Waits for one of the app's pages to be open. */
  page: (name?: 'inbox' | 'drop-target' | 'drafts' | 'toast') => Promise<Page>;
  /** Starts the app a second time, as "Open with" does, and waits for that process to end. */
  launchAgain: (...args: string[]) => Promise<void>;
  close: () => Promise<void>;
}

export interface Launch {
  args?: string[];
  env?: Record<string, string>;
}

/** The built app, on a side's scratch home and the given desktop. */
export async function startApp(side: Side, desktop: Desktop, launch: Launch = {}): Promise<App> {
  const { executable, ...needs } = await ensureElectron();
  const { ELECTRON_RUN_AS_NODE, ...inherited } = side.env;
  const env = { ...inherited, LANGUAGE: 'en', ...needs.env, ...desktop.env, ...launch.env };
  const args = [...needs.args, PROJECT];
  const electron = await _electron.launch({
    executablePath: executable,
    args: [...args, ...(launch.args ?? [])],
    env,
    colorScheme: null,
  });
  return {
    electron,
    async page(name = 'inbox') {
      const find = () => electron.windows().find((page) => !page.isClosed() && page.url().includes(`/${name}.html`));
      await waitUntil(`the ${name} page opens`, () => Promise.resolve(!!find()));
      const page = find() as Page;
      await page.waitForLoadState();
      return page;
    },
    async launchAgain(...more) {
      await once(spawn(executable, [...args, ...more], { env, cwd: side.root, stdio: 'ignore' }), 'exit');
    },
    close: () => electron.close(),
  };
}

/** Holds files over a page, or over one element of it, until the function that this returns lets go. */
export async function dragOver(page: Page, files: string[], over?: Locator) {
  const session = await page.context().newCDPSession(page);
  const box = await over?.boundingBox();
  const at = box ? { x: box.x + box.width / 2, y: box.y + box.height / 2 } : { x: 8, y: 50 };
  const send = (type: 'dragEnter' | 'dragOver' | 'drop' | 'dragCancel') =>
    session.send('Input.dispatchDragEvent', { type, ...at, data: { items: [], files, dragOperationsMask: 1 } });
  await send('dragEnter');
  await send('dragOver');
  return async (how: 'drop' | 'dragCancel') => {
    await send(how);
    await session.detach();
  };
}

/** A real drop: the page gets files that have paths, as from a file manager. */
export const drop = async (page: Page, files: string[], on?: Locator) => (await dragOver(page, files, on))('drop');

/** The card in the list whose words hold this text. */
export const cardOf = (page: Page, words: string | RegExp) => page.locator('.card', { hasText: words });

export const cardsOf = (page: Page) => page.getByRole('listbox').getByRole('option');

/** The reading pane, once it shows a transfer whose heading holds this text. */
export const paneOf = (page: Page, heading?: string) => page.getByRole('article', { name: heading });

/** Clicks a card, which marks it read, and gives the pane. One that is still being packed or collected is waited for. */
export async function choose(page: Page, words: string): Promise<Locator> {
  await cardOf(page, words).and(cardsOf(page)).click();
  return paneOf(page);
}

/** The card of one transfer in the open conversation, by a word of its text. */
export const transferOf = (page: Page, words: string | RegExp) => page.locator('.transfer', { hasText: words });

/** By its key, which is the same in every language. */
export async function openSettings(page: Page): Promise<void> {
  await page.getByRole('banner').waitFor();
  await page.keyboard.press('ControlOrMeta+,');
  await page.getByRole('dialog').waitFor();
}

/** As if the person had come back from their editor. */
export const refocus = (page: Page) => page.evaluate(() => window.dispatchEvent(new Event('focus')));

/** The frame in which the chosen file is drawn. */
export const viewerOf = (page: Page) => page.frameLocator('.frame > iframe').locator('#root');

/** The system's file picker can't be driven from here, so this gives the answer that a person would. */
export async function answerPicker({ electron }: App, filePaths: string[]): Promise<void> {
  await electron.evaluate(({ dialog }, answer) => {
    dialog.showOpenDialog = () => Promise.resolve({ canceled: false, filePaths: answer });
  }, filePaths);
}

/** Records what the app asks the system to open, reveal or drag, in place of starting other programs. */
export async function watchShell({ electron }: App): Promise<() => Promise<string[][]>> {
  const calls = await electron.evaluateHandle(({ shell, webContents }) => {
    const seen: string[][] = [];
    shell.openPath = (file) => Promise.resolve('').finally(() => seen.push(['open', file]));
    shell.openExternal = (address) => Promise.resolve(void seen.push(['browse', address]));
    shell.showItemInFolder = (file) => void seen.push(['reveal', file]);
    for (const contents of webContents.getAllWebContents())
      contents.startDrag = ({ file }) => void seen.push(['drag', file]);
    return seen;
  });
  return () => calls.evaluate((seen) => seen.splice(0));
}

export const workerPid = ({ electron }: App) =>
  electron.evaluate(({ app }) => app.getAppMetrics().find(({ name }) => name === 'Waybill engine')?.pid);

/** Pauses the engine, so that whatever is asked of it meanwhile takes long. */
export async function whilePaused(app: App, meanwhile: () => Promise<void>): Promise<void> {
  const pid = (await workerPid(app)) ?? NaN;
  process.kill(pid, 'SIGSTOP');
  await meanwhile().finally(() => process.kill(pid, 'SIGCONT'));
}

/** Closes the window as the person would, which leaves the app running, and opens it again. */
export async function reopenWindow(app: App): Promise<Page> {
  const page = await app.page();
  const closed = page.waitForEvent('close');
  const inbox = await app.electron.browserWindow(page);
  await inbox.evaluate(
    (window: Electron.BrowserWindow) => new Promise<void>((resolve) => window.once('closed', resolve).close()),
  );
  await closed;
  await app.electron.evaluate(({ app }) => app.emit('activate'));
  return app.page();
}

export const replyBox = (page: Page) => page.getByRole('textbox', { name: /^Reply to/ });
