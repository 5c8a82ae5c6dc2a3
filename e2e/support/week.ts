import path from 'node:path';
import { expect, type Page } from '@playwright/test';
import { type App, cardsOf, choose, paneOf, replyBox } from './app';
import { connectClient } from './json-rpc';
import { writeClient } from './scene';
import { must, type Side, treeOf } from './waybill';

/* What the window should show after any run of actions, and the check that it does. */

export interface Talk {
  /** Its first note, which no other has in it. */
  title: string;
  id: string;
  /** Of each transfer from the peer, oldest first, whether it is unread. */
  unread: boolean[];
  /** What is in its reply box. */
  note: string;
  attached: string[];
}

interface Sent {
  conversation: string;
  note: string | null;
  roots: string[];
}

export const newTalk = (title: string, id: string, unread: boolean[]): Talk => ({
  title,
  id,
  unread,
  note: '',
  attached: [],
});

const textsIn = (dir: string) =>
  Object.fromEntries(Object.entries(treeOf(dir)).map(([file, bytes]) => [file, String(bytes)]));

export async function startWeek({ codex, hermes }: Record<'codex' | 'hermes', Side>, launch: () => Promise<App>) {
  const copy = writeClient(codex);
  const { transferId } = await codex.json('send', copy, '-m', 'The project.');
  await must(hermes, 'receive');
  await must(hermes, 'apply', transferId, 'client');
  const peer = connectClient(hermes);
  await peer.call('initialize');
  const app = await launch();
  const errors: string[] = [];
  const watch = (page: Page) => page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  const project = newTalk('The project.', transferId, []);

  const week = {
    codex,
    hermes,
    app,
    page: watch(await app.page()),
    project,
    talks: [project],
    /** The one in the pane, if that is known. */
    shown: undefined as Talk | undefined,
    sent: [{ conversation: transferId, note: 'The project.', roots: ['client/'] }] as Sent[],
    /** The working copy, and the person's own files in it as they last sent them. */
    files: textsIn(copy),
    sentFiles: {} as Record<string, string>,
    isEdited: false,
    isTicked: true,
    /** The peer's newest changes, if they are neither applied nor declined. */
    proposal: undefined as { id: string; file: string } | undefined,

    async open(talk: Talk) {
      await choose(week.page, talk.title);
      await expect(paneOf(week.page)).toContainText(talk.title);
      talk.unread.fill(false);
      week.shown = talk;
      await checkUnread();
    },

    arrivedThere: async () => {
      await peer.call('receive', {});
      return (await peer.call<'list'>('list', { filter: 'received', limit: 10_000 })).transfers.toReversed();
    },

    theirFiles: () => textsIn(path.join(hermes.root, 'client')),

    async check() {
      const { page, talks, shown } = week;
      await expect(cardsOf(page)).toHaveCount(talks.length);
      await checkUnread();
      for (const talk of talks.filter(({ note }) => note)) {
        if (talk === shown) await expect(replyBox(page)).toHaveValue(talk.note);
        else await expect.poll(() => textsOnShow(page)).toContain(talk.note.slice(0, 60));
      }
      await expect.poll(week.arrivedThere).toMatchObject(week.sent);
      expect(textsIn(copy)).toEqual(week.files);
      expect(await page.locator('.bar[data-tone=bad], .callout[data-tone=bad]').allInnerTexts()).toEqual([]);
      expect(errors).toEqual([]);
    },
  };

  async function checkUnread() {
    const count = week.talks.flatMap(({ unread }) => unread).filter(Boolean).length;
    await expect(week.page.getByRole('button', { name: /^Unread/ })).toHaveText(count ? `Unread ${count}` : 'Unread');
  }
  app.electron.on('window', watch);
  return week;
}

export type Week = Awaited<ReturnType<typeof startWeek>>;

/** The drafts' bars, and the reply box of whichever row took the place of a deleted one. */
const textsOnShow = (page: Page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('.bar-detail, textarea')]
      .map((each) => (each instanceof HTMLTextAreaElement ? each.value : each.textContent))
      .join('\n'),
  );
