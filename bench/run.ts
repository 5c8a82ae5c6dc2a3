import { cpus } from 'node:os';
import { available, type Need } from '../e2e/support/needs';
import { ensureSystemPackages, TEST_PACKAGES } from '../scripts/setup/system-packages';
import { firstCards, idle, responsiveness, scrolling, table } from './app';
import { conversation } from './conversation';
import { memory, pack, receive } from './envelopes';
import { backlogs, exchanges, features } from './features';
import { direct, gigabit } from './gigabit';
import { history } from './history';
import { link, linkParts } from './link';
import type { Benchmark, Row } from './measure';
import { projectRounds, projectSize, projectSpace } from './projects';
import { windowFeatures } from './window-features';

const BENCHMARKS: Record<string, [Benchmark, Need]> = {
  link: [link, 'tailnet'],
  gigabit: [gigabit, 'tailnet'],
  direct: [direct, 'tailnet'],
  receive: [receive, 'posix'],
  pack: [pack, 'posix'],
  features: [features, 'posix'],
  exchanges: [exchanges, 'posix'],
  'window-features': [windowFeatures, 'desktop'],
  'project-rounds': [projectRounds, 'posix'],
  'project-size': [projectSize, 'posix'],
  'project-space': [projectSpace, 'posix'],
  backlogs: [backlogs, 'posix'],
  memory: [memory, 'posix'],
  history: [history, 'posix'],
  'first-cards': [firstCards, 'desktop'],
  idle: [idle, 'tray'],
  responsiveness: [responsiveness, 'desktop'],
  scrolling: [scrolling, 'desktop'],
  table: [table, 'desktop'],
  conversation: [conversation, 'desktop'],
};

const choices = new Map(Object.entries(BENCHMARKS));
for (const [name, part] of linkParts) choices.set(name, [part, 'tailnet']);

const chosen = (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS)).map((name) => {
  const choice = choices.get(name);
  if (!choice) throw new Error(`There is no benchmark ${name}. Choose from ${[...choices.keys()].join(', ')}.`);
  return choice;
});

ensureSystemPackages([...TEST_PACKAGES, 'time', 'iproute2', 'rsync']);
// It makes every Node start by parsing certificates, which would flatter each ratio that has Node on both sides.
delete process.env.NODE_EXTRA_CA_CERTS;

function print({ work, waybill, baseline = '', result = '', target = '', met }: Row): void {
  const verdict = met === undefined ? '' : met ? ': met' : ': **missed**';
  console.log(`| ${[work, waybill, baseline, result, target + verdict].join(' | ')} |`);
}

console.log(`${cpus().length} × ${cpus()[0]?.model ?? 'CPU'}, Node ${process.version}\n`);
console.log('| Work | Waybill | Baseline | Ratio | Target |\n| --- | --- | --- | --- | --- |');
for (const [benchmark, need] of chosen) {
  if (!available(need)) continue;
  const cleanUps: (() => unknown)[] = [];
  try {
    await benchmark(print, (cleanUp) => cleanUps.unshift(cleanUp));
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
