import { appendFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { formatBytes } from '../src/core/text/format';
import { type Benchmark, race, time, waybill } from './measure';
import { manyFiles, onlyFileIn, pairedSides, remove } from './samples';

const FILES = 2753;

export const changes: Benchmark = async (report, later) => {
  const { codex, hermes } = await pairedSides(later);
  const project = manyFiles(codex, FILES);
  await waybill(codex, 'send', project);
  const prepare = () => {
    remove(onlyFileIn(hermes.downloads));
    appendFileSync(path.join(project, '0/0.txt'), '\none\ntwo');
  };
  const times = await race(9, {
    whole: { prepare, work: () => waybill(codex, 'send', project) },
    changes: { prepare, work: () => waybill(codex, 'send', project, '--changes') },
  });
  report({
    work: `\`send --changes\` after a two-line edit among ${FILES.toLocaleString('en')} files`,
    waybill: `${time(times.changes)}, ${formatBytes(statSync(onlyFileIn(hermes.downloads)).size)}`,
    baseline: `whole folder ${time(times.whole)}`,
    target: 'under 500 ms',
    met: times.changes < 500,
  });
};
