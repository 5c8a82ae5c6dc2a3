import { test as base, type Locator } from '@playwright/test';
import { type App, type Launch, startApp } from '../support/app';
import { type Desktop, startDesktop } from '../support/desktop';
import { available, type Need } from '../support/needs';
import { startTailnet, type Tailnet } from '../support/tailnet';
import { must, pair, type Side, startSide } from '../support/waybill';

interface Closable {
  close: () => Promise<void>;
}

interface Fixtures {
  /** Closes what it is given when the test ends, last first. */
  keep: <T extends Closable>(thing: T | Promise<T>) => Promise<T>;
  desktop: Desktop;
  tailnet: Tailnet;
  launch: (side: Side, how?: Launch) => Promise<App>;
  /** Two sides that are paired through folders. The app is for `codex`. */
  sides: { codex: Side; hermes: Side };
  /** A second peer of `codex`. */
  claude: Side;
}

export const needs = (need: Need) => base.skip(!available(need), `needs ${need}`);

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async keep({}, use) {
    const kept: Closable[] = [];
    await use(async (thing) => {
      kept.unshift(await thing);
      return thing;
    });
    for (const thing of kept) await thing.close();
  },
  async desktop({ keep }, use) {
    needs('desktop');
    await use(await keep(startDesktop()));
  },
  async tailnet({ keep }, use) {
    needs('tailnet');
    await use(await keep(startTailnet()));
  },
  launch: ({ keep, desktop }, use) => use((side, how) => keep(startApp(side, desktop, how))),
  async sides({ keep }, use) {
    const [codex, hermes] = await Promise.all([keep(startSide('codex')), keep(startSide('hermes'))]);
    await pair(codex, hermes);
    await use({ codex, hermes });
  },
  async claude({ keep, sides }, use) {
    const claude = await keep(startSide('claude'));
    await pair(sides.codex, claude);
    await use(claude);
  },
});

type Within = Pick<Locator, 'getByRole'>;

export const button = (within: Within, name: string) => within.getByRole('button', { name, exact: true });

/** The bar of the draft whose first line holds this text. */
export const bar = (within: Within, name: string) => within.getByRole('status').getByRole('group', { name });

export async function inboxOf(side: Side) {
  await must(side, 'receive');
  return (await side.json<'list'>('list', '--received')).transfers;
}

export async function fromMenu(card: Within, name: string): Promise<void> {
  await button(card, 'More actions').click();
  await card.getByRole('menuitem', { name }).click();
}

/** The mark of one step on a card's timeline. Its name is `Done`, `Under way`, `Stopped` or `Not reached`. */
export const step = (card: Locator, label: string) =>
  card
    .getByRole('listitem')
    .filter({ has: card.page().getByText(label, { exact: true }) })
    .getByRole('img');
