// `npm test`, and with --all `npm run test:all`. docs/testing.md says which tests belong to which.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { available, waived } from '../e2e/support/needs';
import { ensureActionlint } from './setup/actionlint';
import { ensureClaude, ensureHermes } from './setup/agents';
import { ensureElectron } from './setup/electron';
import { ensureHeadscale } from './setup/headscale';
import { run, start } from './setup/run';
import { ALL_TEST_PACKAGES, ensureSystemPackages, TEST_PACKAGES } from './setup/system-packages';
import { ensureTailscale } from './setup/tailscale';
import { ensureWindows } from './setup/windows';
import { checkTally, PlaywrightReport, runnerTally, summarise, type Tally, VitestReport } from './tally';

const all = process.argv.includes('--all');
process.env.WAYBILL_TESTS = all ? 'all' : 'quick';

ensureSystemPackages(all ? ALL_TEST_PACKAGES : TEST_PACKAGES);
// Up front, since a first download or build takes longer than any test may.
if (available('desktop')) await ensureElectron();
if (available('tailnet')) await ensureTailscale();
if (available('tun')) await ensureHeadscale();
if (available('namespace')) await Promise.all([ensureHermes(), ensureClaude()]);
if (available('wine')) await ensureWindows();
if (available('actionlint')) await ensureActionlint();

/** These start the command hundreds of times, and would take `npm test` past five minutes. */
const SLOW_FILES = ['ask', 'codex-arrival', 'mcp', 'shell', 'stored-data', 'telegram', 'working-copies'];
const WITHOUT_SLOW_FILES = SLOW_FILES.map((name) => `--exclude e2e/${name}.test.ts`).join(' ');

const reports = mkdtempSync(join(tmpdir(), 'waybill-reports-'));
const read = (file: string): unknown => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined);

async function engineAndCommand(): Promise<Tally[]> {
  const report = join(reports, 'vitest.json');
  // The quick checks beside it end early, and the core that Vitest keeps spare would then sit idle.
  const options = all ? '' : `--project unit --project mocking --project e2e --maxWorkers=100% ${WITHOUT_SLOW_FILES}`;
  const ok = await start(`vitest run ${options} --reporter=default --reporter=json --outputFile.json="${report}"`);
  return [runnerTally(ok, VitestReport.safeParse(read(report)).data)];
}

async function checksAndApp(keep: (output: Buffer) => void): Promise<Tally[]> {
  const checks = [await start('npm run typecheck', {}, keep), await start('npm run lint', {}, keep)];
  const report = join(reports, 'playwright.json');
  const playwright = `playwright test --reporter=list,json ${all ? '' : '--grep @main'}`;
  const ok = await start(playwright, { PLAYWRIGHT_JSON_OUTPUT_FILE: report }, keep);
  return [...checks.map(checkTally), runnerTally(ok, PlaywrightReport.safeParse(read(report)).data)];
}

// Side by side, since each mostly keeps one core busy. The second one's output is buffered, so that the two don't mix.
const buffered: Buffer[] = [];
const tallies = run('npm run build')
  ? (await Promise.all([engineAndCommand(), checksAndApp((output) => buffered.push(output))])).flat()
  : [checkTally(false)];
process.stdout.write(Buffer.concat(buffered));
rmSync(reports, { recursive: true });

const maySkip = !process.env.CI || waived.length > 0;
const { line, ok } = summarise(tallies, all ? (maySkip ? 'allowed' : 'forbidden') : 'deferred');
console.log(`\n${line}`);
process.exitCode = ok ? 0 : 1;
