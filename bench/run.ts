import { cpus } from 'node:os';
import { available, type Need } from '../e2e/support/needs';
import { ensureSystemPackages, TEST_PACKAGES } from '../scripts/setup/system-packages';
import { firstCards, idle, responsiveness, scrolling } from './app';
import { memory, pack, receive } from './envelopes';
import { backlogs, features } from './features';
import { history } from './history';
import type { Benchmark, Row } from './measure';
import { direct, gibibyte, memo, project } from './tailnet';

const BENCHMARKS: Record<string, [Benchmark, Need]> = {
  receive: [receive, 'posix'],
  pack: [pack, 'posix'],
  gibibyte: [gibibyte, 'tailnet'],
  direct: [direct, 'tailnet'],
  project: [project, 'tailnet'],
  memo: [memo, 'tailnet'],
  features: [features, 'posix'],
  backlogs: [backlogs, 'posix'],
  memory: [memory, 'posix'],
  history: [history, 'posix'],
  'first-cards': [firstCards, 'desktop'],
  idle: [idle, 'tray'],
  responsiveness: [responsiveness, 'desktop'],
  scrolling: [scrolling, 'desktop'],
};

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose from ${Object.keys(BENCHMARKS).join(', ')}.`);

ensureSystemPackages([...TEST_PACKAGES, 'time', 'iproute2', 'rsync']);
// It makes every Node start by parsing certificates, which would flatter each ratio that has Node on both sides.
delete process.env.NODE_EXTRA_CA_CERTS;

function print({ work, waybill, baseline = '', result = '', target = '', met }: Row): void {
  const verdict = met === undefined ? '' : met ? ': met' : ': **missed**';
  console.log(`| ${[work, waybill, baseline, result, target + verdict].join(' | ')} |`);
}

console.log(`${cpus().length} × ${cpus()[0]?.model ?? 'CPU'}, Node ${process.version}\n`);
console.log('| Work | Waybill | Baseline | Ratio | Target |\n| --- | --- | --- | --- | --- |');
for (const [name, [benchmark, need]] of Object.entries(BENCHMARKS)) {
  if ((chosen.length > 0 && !chosen.includes(name)) || !available(need)) continue;
  const cleanUps: (() => unknown)[] = [];
  try {
    await benchmark(print, (cleanUp) => cleanUps.unshift(cleanUp));
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
