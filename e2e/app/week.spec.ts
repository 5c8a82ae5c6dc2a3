import path from 'node:path';
import { expect } from '@playwright/test';
import fc from 'fast-check';
import { cardOf, cardsOf, drop, paneOf, refocus, reopenWindow, replyBox } from '../support/app';
import { must } from '../support/waybill';
import { newTalk, startWeek, type Talk, type Week } from '../support/week';
import { button, test } from './fixtures';

/* A week of use, in a seeded order. WEEK_SEED and WEEK_STEPS give another one. */

const SEED = Number(process.env.WEEK_SEED ?? 1);
const STEPS = Number(process.env.WEEK_STEPS ?? 80);
const MOST_ROWS = 5;

interface Turn {
  /** Any of the conversations. */
  talk: Talk;
  coin: boolean;
  /** Counts the steps, and so makes names that are new. */
  n: number;
}

const tickOf = ({ page }: Week) => page.getByRole('checkbox', { name: /^Send my/ });
const ownFiles = (files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).filter(([file]) => file.startsWith('mine')));

async function openReply(week: Week, talk: Talk) {
  await week.open(talk);
  await week.page.keyboard.press('ControlOrMeta+r');
  await expect(replyBox(week.page)).toBeFocused();
  await expect(replyBox(week.page)).toHaveValue(talk.note);
}

async function type(week: Week, talk: Talk, text: string) {
  await week.page.keyboard.press('ControlOrMeta+End');
  await week.page.keyboard.type(text);
  talk.note += text;
}

/** A decline or a merge leaves something to send too, which the engine is asked about. An edit always does. */
async function hasChanges({ page, project, isEdited }: Week): Promise<boolean> {
  const outcome = await page.evaluate((id) => window.waybill.request('workingCopyOf', { id }), project.id);
  const count = ('value' in outcome && outcome.value?.count) || 0;
  if (isEdited) expect(count, JSON.stringify(outcome)).toBeGreaterThan(0);
  return count > 0;
}

function copyWent(week: Week) {
  week.sentFiles = ownFiles(week.files);
  week.isEdited = false;
}

async function peerReplies({ hermes }: Week, talk: Talk, ...what: string[]) {
  const { transferId, status } = await hermes.json('reply', talk.id, ...what);
  expect(status).toBe(0);
  talk.unread.push(true);
  return transferId;
}

const ACTIONS = {
  async peerSends(week, { coin, n }) {
    if (week.talks.length >= MOST_ROWS) return;
    const title = `Topic ${n}.`;
    const files = coin ? [week.hermes.write(`file-${n}.txt`, title)] : [];
    week.talks.push(newTalk(title, (await week.hermes.json('send', ...files, '-m', title)).transferId, [true]));
  },

  peerReplies: (week, { talk, n }) => peerReplies(week, talk, '-m', `More ${n}`),

  async peerEdits(week, { n }) {
    if (week.proposal) return;
    const newest = (await week.arrivedThere()).findLast(({ project }) => project);
    await must(week.hermes, 'apply', newest?.transferId ?? '', 'client');
    expect(ownFiles(week.theirFiles())).toEqual(week.sentFiles);
    const file = `theirs-${n}.md`;
    week.hermes.write(`client/${file}`, file);
    week.proposal = { file, id: await peerReplies(week, week.project, 'client', '--changes') };
  },

  choose: (week, { talk }) => week.open(talk),

  async type(week, { talk, n }) {
    await openReply(week, talk);
    await type(week, talk, `w${n} 글;`);
  },

  async typeThroughAnArrival(week, { talk, n }) {
    await openReply(week, talk);
    const arrival = peerReplies(week, talk, '-m', `Meanwhile ${n}`);
    await type(week, talk, `a${n}`);
    await week.page.locator(`[data-reply-to="inbox/${await arrival}"]`).waitFor();
    await week.page.keyboard.press('Delete');
    await type(week, talk, 'b;');
  },

  async attach(week, { talk, n }) {
    await openReply(week, talk);
    const name = `drop-${String(n).padStart(4, '0')}.txt`;
    await drop(week.page, [week.codex.write(name, name)], replyBox(week.page));
    await expect(week.page.getByRole('form')).toContainText(name);
    talk.attached.push(name);
  },

  async send(week, { talk, n }) {
    await openReply(week, talk);
    const isOffered = talk === week.project && talk.attached.length === 0 && (await hasChanges(week));
    if (isOffered) await expect(tickOf(week)).toBeChecked({ checked: week.isTicked });
    else await expect(tickOf(week)).toBeHidden();
    await type(week, talk, `s${n}`);
    await week.page.keyboard.press('ControlOrMeta+Enter');
    const withCopy = isOffered && week.isTicked;
    week.sent.push({ conversation: talk.id, note: talk.note, roots: withCopy ? ['client/'] : talk.attached });
    if (withCopy) copyWent(week);
    Object.assign(talk, { note: '', attached: [] });
    await expect(replyBox(week.page)).toHaveValue('');
  },

  async dropOnTheWindow(week, { coin, n }) {
    if (week.talks.length >= MOST_ROWS) return;
    const name = `loose-${n}.txt`;
    await drop(week.page, [week.codex.write(name, name)]);
    const pending = week.page.getByRole('status').getByRole('group', { name });
    if (coin) return button(pending, 'Undo').click();
    await expect.poll(week.arrivedThere).toHaveLength(week.sent.length + 1);
    const id = (await week.arrivedThere()).at(-1)?.transferId ?? '';
    week.sent.push({ conversation: id, note: null, roots: [name] });
    week.talks.push(newTalk(name, id, []));
  },

  async edit(week, { n }) {
    const file = `mine-${n % 3}.md`;
    week.files[file] = `Edit ${n}\n`;
    week.codex.write(path.join('client', file), week.files[file]);
    week.isEdited = true;
    await refocus(week.page);
  },

  async tick(week) {
    if (week.project.attached.length > 0 || !(await hasChanges(week))) return;
    await openReply(week, week.project);
    await expect(tickOf(week)).toBeChecked({ checked: week.isTicked });
    week.isTicked = !week.isTicked;
    await tickOf(week).click();
  },

  async sendChanges(week) {
    if (!(await hasChanges(week))) return;
    await week.open(week.project);
    await button(paneOf(week.page), 'Send changes').click();
    week.sent.push({ conversation: week.project.id, note: null, roots: ['client/'] });
    copyWent(week);
  },

  async answerChanges(week, { coin, n }) {
    if (!week.proposal) return;
    const { id, file } = week.proposal;
    await week.open(week.project);
    const card = week.page.locator(`.slot[data-ref="inbox/${id}"]`);
    await card.scrollIntoViewIfNeeded();
    const isApplied = n % 3 > 0;
    const answer = card.getByRole('button', { name: isApplied ? /^Apply to/ : /^Decline/ });
    await answer.click();
    const undo = button(card, isApplied ? 'Undo apply' : 'Undo decline');
    await undo.waitFor();
    if (coin) return undo.click().then(() => answer.waitFor());
    if (isApplied) week.files[file] = file;
    week.proposal = undefined;
  },

  async delete(week, { talk, coin }) {
    const isUndone = coin || talk === week.project || !!talk.note || talk.attached.length > 0;
    await week.open(talk);
    await week.page.keyboard.press('Delete');
    await expect(cardsOf(week.page)).toHaveCount(week.talks.length - 1);
    week.shown = undefined;
    if (!isUndone) return void week.talks.splice(week.talks.indexOf(talk), 1);
    await week.page.keyboard.press('ControlOrMeta+z');
    // Its row is back with the first of its transfers, and is selected once all are.
    await expect(cardOf(week.page, talk.title)).toHaveAttribute('aria-selected', 'true');
  },

  async markUnread(week, { talk }) {
    if (talk.unread.length === 0) return;
    await week.open(talk);
    await week.page.keyboard.press('ControlOrMeta+u');
    talk.unread.fill(true, -1);
  },

  async markAllRead(week, { coin }) {
    if (!week.talks.some(({ unread }) => unread.includes(true))) return;
    await button(week.page, 'Mark all read').click();
    if (coin) await week.page.keyboard.press('ControlOrMeta+z');
    else for (const { unread } of week.talks) unread.fill(false);
  },

  async search({ page }, { talk }) {
    await page.getByRole('searchbox').fill(talk.id);
    await expect(cardsOf(page)).toHaveCount(1);
    await expect(cardOf(page, talk.title)).toBeVisible();
    await page.getByRole('searchbox').clear();
  },

  async reopen(week) {
    week.page = await reopenWindow(week.app);
    week.shown = undefined;
  },
} satisfies Record<string, (week: Week, turn: Turn) => Promise<unknown>>;

const NAMES = Object.keys(ACTIONS) as (keyof typeof ACTIONS)[];
const Step = fc.record({
  name: fc.constantFrom(...NAMES, 'send', 'edit', 'peerEdits', 'answerChanges', 'peerSends'),
  row: fc.nat(59),
  coin: fc.boolean(),
});

test('through a week of use no text is lost, nothing is sent unasked, and counts and files stay right', async ({
  sides,
  launch,
}) => {
  test.setTimeout(60_000 + STEPS * 5000);
  const week = await startWeek(sides, () => launch(sides.codex));
  const steps = fc.sample(fc.noBias(Step), { seed: SEED, numRuns: STEPS });
  for (const [n, { name, row, coin }] of steps.entries()) {
    const talk = week.talks[row % week.talks.length] ?? week.project;
    await test.step(`${n}: ${name}, ${talk.title} ${String(coin)}`, async () => {
      await ACTIONS[name](week, { talk, coin, n });
      await week.check();
    });
  }
});
