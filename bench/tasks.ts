import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { startTailnet } from '../e2e/support/tailnet';
import { must } from '../e2e/support/waybill';
import { type Benchmark, race, time, waybill } from './measure';
import { copyOfProject, pairedSides } from './samples';

const TARGET_MS = 1500;

/** All that Waybill adds to a task: the worker here appends a line and ends. */
export const tasks: Benchmark = async (report, later) => {
  const tailnet = await startTailnet();
  later(tailnet.close);
  const nodes = [await tailnet.addNode('desk'), await tailnet.addNode('server')];
  const { codex, hermes } = await pairedSides(
    later,
    nodes.map(({ socket }) => socket),
  );
  const project = await copyOfProject(codex);
  await must(hermes, 'peer', 'on-arrival', 'codex', '--work', 'work', '--', 'sh', '-c', 'echo Done | tee -a README.md');
  await hermes.watch();

  const work = () => waybill(codex, 'ask', 'Add a line', project, '--apply');
  const { first } = await race(1, { first: { work } });
  report({ work: '`ask --apply`, first task on a project of 2,753 files', waybill: time(first) });
  const prepare = () => appendFileSync(path.join(project, 'go.mod'), '// An edit\n');
  const { next } = await race(7, { next: { prepare, work } });
  report({
    work: 'The same after a one-line edit',
    waybill: time(next),
    target: `under ${time(TARGET_MS)}`,
    met: next < TARGET_MS,
  });
};
