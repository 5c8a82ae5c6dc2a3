import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { findRecord } from '../../store/find';
import { addEvents } from '../../store/write';
import { hasCode } from '../../system/errors';
import { deskAndWorker, textsIn } from './worker';

/* Random use of tasks. Each task logs that it ran, and makes a file of its own, so no two changes conflict. */

const ACTIONS = [
  ...(['give', 'followUp', 'followUp', 'giveFailing', 'serve', 'serve', 'serve', 'apply', 'apply', 'decline'] as const),
  ...(['edit', 'collect', 'shuffle', 'cancel', 'cancelThere', 'ownerEdits', 'crash', 'deleteThere'] as const),
];
type Action = (typeof ACTIONS)[number];

interface Task {
  id: string;
  file: string;
  /** How its run may end. */
  endings: Set<string | undefined>;
}

async function play(steps: [Action, number][]): Promise<void> {
  const { desk, server, project, edit, give, serve, folderOf, stateOf } = await deskAndWorker({ 'a.txt': 'a' });
  const log = server.write('runs.log', '');
  const tasks: Task[] = [];
  const mustHave = new Set(['a.txt']);
  const mustLack = new Set<string>();
  const ownersEdits: string[] = [];
  const unless =
    (...codes: string[]) =>
    (error: unknown) => {
      if (!hasCode(error, ...codes)) throw error;
    };
  const there = (id: string) => server.call('show', { id }).catch(unless('unknown-id'));
  const repliesTo = async (id: string) =>
    (await desk.call('showConversation', { id })).transfers.filter(
      (one) => one.direction === 'in' && one.inReplyTo === id,
    );

  async function add(status: number, after?: string) {
    const file = `task-${tasks.length}.txt`;
    const id = await give(`echo ${file} | tee -a ${log} > ${file}; exit ${status}`, after ? { after } : undefined);
    tasks.push({ id, file, endings: new Set([status === 0 ? 'done' : 'failed']) });
  }

  async function settle(how: 'apply' | 'decline', { id, file }: Task) {
    const [reply] = await repliesTo(id);
    if (!reply) return;
    const result = await desk.call(how, { id: reply.transferId, dir: project });
    if (how === 'apply') expect(result).toMatchObject({ written: true, conflicts: [] });
    if (!result.alreadyApplied) (how === 'apply' ? mustHave : mustLack).add(file);
  }

  const onAny: Partial<Record<Action, (step: number) => unknown>> = {
    give: () => add(0),
    giveFailing: () => add(1),
    serve,
    collect: server.receive,
    edit: (step) => mustHave.add(path.basename(edit(`desk-${step}.txt`, `${step}`))),
    // What was sent last arrives first.
    async shuffle() {
      const letters = server.intercept();
      server.land(...letters.splice(-1));
      await server.receive();
      server.land(...letters);
    },
  };
  const onTask: Partial<Record<Action, (task: Task, step: number) => unknown>> = {
    followUp: ({ id }) => add(0, id),
    apply: (task) => settle('apply', task),
    decline: (task) => settle('decline', task),
    cancel: ({ id, endings }) => {
      endings.add('stopped');
      return desk.call('cancel', { id }).catch(unless('already-verified', 'run-ended'));
    },
    cancelThere: ({ id, endings }) => {
      endings.add('stopped');
      return server.call('cancel', { id }).catch(unless('unknown-id', 'run-ended'));
    },
    deleteThere: ({ id, endings }) => {
      endings.add('stopped');
      return server.call('delete', { id }).catch(unless('unknown-id'));
    },
    async ownerEdits({ id }, step) {
      const dir = (await there(id)) && (await folderOf(id));
      if (!dir) return;
      ownersEdits.push(`The owner’s edit ${step}`);
      writeFileSync(path.join(dir, `owner-${step}.txt`), ownersEdits.at(-1) ?? '');
    },
    // The timeline is left as by a watcher that was killed just as it started the task.
    async crash({ id, endings }) {
      if ((await there(id))?.run?.state !== 'waiting') return;
      const store = server.engine.store();
      addEvents(store, findRecord(store, id), { event: 'jobStarted', job: 'rule' });
      endings.delete('done');
      endings.add('failed');
    },
  };

  await add(0);
  for (const [step, [action, pick]] of steps.entries()) {
    const task = tasks[pick % tasks.length];
    await (onAny[action] ? onAny[action](step) : task && onTask[action]?.(task, step));
  }
  // A version whose start is missing takes a round to ask for, and one to come.
  for (let round = 0; round < 3; round++) await serve();

  const runs = readFileSync(log, 'utf8').split('\n');
  for (const task of tasks) {
    const { id, file, endings } = task;
    const ran = runs.filter((line) => line === file).length;
    expect(endings, `how ${file} ended`).toContain(await stateOf(id));
    expect(ran, `runs of ${file}`).toBeLessThanOrEqual(1);
    if ((await stateOf(id)) === 'done') expect(ran).toBe(1);
    const sentBack = (await repliesTo(id)).map(({ files }) => files.some((one) => one.path === `client/${file}`));
    expect(sentBack, `replies to ${file}`).toEqual(Array<boolean>(ran).fill(true));
    await settle('apply', task);
  }
  const has = (file: string) => existsSync(path.join(project, file));
  expect([[...mustHave].filter((file) => !has(file)), [...mustLack].filter(has)]).toEqual([[], []]);
  expect(Object.values(textsIn(server.root))).toEqual(expect.arrayContaining(ownersEdits));
}

/** Checks that each task runs at most once and ends, that its work comes back once, and that nobody's edit is lost. */
export function checkTaskSequences(parameters: { seed: number; numRuns: number }): Promise<void> {
  const steps = fc.array(fc.tuple(fc.constantFrom(...ACTIONS), fc.nat(9)), {
    minLength: 8,
    maxLength: 24,
    size: 'max',
  });
  return fc.assert(fc.asyncProperty(steps, play), { ...parameters, endOnFailure: true });
}
