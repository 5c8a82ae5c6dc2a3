import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { connectClient } from './json-rpc';
import { CLIENT, OUTLINE, pdfOf } from './samples';
import { must, type Side } from './waybill';

/** Sends one file, with a bit of it flipped on the way. */
export async function sendDamaged(from: Side, to: Side, name: string): Promise<string> {
  const content = randomBytes(840_000);
  const { envelope, transferId } = await from.json<'pack'>('pack', from.write(name, content), '--out', from.root);
  const bytes = readFileSync(envelope);
  const inFile = bytes.indexOf(content.subarray(0, 64)) + 64;
  bytes.writeUInt8(bytes.readUInt8(inFile) ^ 1, inFile);
  writeFileSync(path.join(to.downloads, path.basename(envelope)), bytes);
  return transferId;
}

export const PICTURE = readFileSync(new URL('../../assets/icons/sample.png', import.meta.url));

/** Gives `us` one of each kind of card, by really exchanging them with `them`. `pictures` are sent last. */
export async function setScene(
  us: Side,
  them: Side,
  pictures: Record<string, Buffer> = { 'cover.png': PICTURE, 'dusk.png': PICTURE },
) {
  const exchange = async () => {
    for (const side of [them, us]) await must(side, 'receive');
  };
  await sendDamaged(them, us, 'report.pdf');

  const review = async (...answer: string[]) => {
    const plan = us.write('plan.md', `# Plan\n${answer.join('\n')}\n`);
    const { transferId } = await us.json<'review'>('review', plan, '--timeout', '0');
    await exchange();
    await must(them, 'reply', transferId, '--verdict', ...answer);
    await must(us, 'review', plan, '--timeout', '5').catch(() => undefined);
    await must(us, 'read', (await us.json('show', transferId)).answeredBy ?? '');
  };
  const findings = ['blocker: plan.md:12: The rollback skips the migration.', 'minor: Step 3 repeats step 1.'];
  await review('changes', '--note', 'Nearly there.', ...findings.flatMap((finding) => ['--finding', finding]));
  await review('clean', '--note', 'The rollback step now covers the migration.');

  const guide = [us.write('skill-guide.md', '# Skill\n'.repeat(1500)), us.write('test-memo.txt', 'memo\n'.repeat(400))];
  const { transferId } = await us.json('send', ...guide);
  await exchange();
  await must(them, 'read', transferId);

  await must(
    them,
    'send',
    them.write('invoice-for-the-fourth-quarter-as-agreed-v2.pdf', pdfOf(['Invoice 2026-114', 'Terms'])),
  );
  for (const [name, text] of Object.entries(CLIENT)) them.write(`retries/${name}`, text);
  await must(them, 'send', 'retries', '--note', 'A first sketch. The pause doubles after each try, up to 30 s.');
  await must(us, 'receive');

  const images = Object.entries(pictures).map(([name, bytes]) => them.write(name, bytes));
  await must(them, 'send', them.write('구성안.md', OUTLINE), ...images, '--note', 'Outline and images for the post');
  await must(us, 'receive');
}

const REQUEST = `import { parse } from './parse';
import { sleep } from './sleep';

export async function request(url: URL) {
  await sleep(100);
  const response = await fetch(url);
  return parse(await response.text());
}
`;

const RETRYING = REQUEST.replace("{ sleep } from './sleep'", "{ withRetries } from './retry'")
  .replace('  await sleep(100);\n', '')
  .replace('fetch(url)', 'withRetries(() => fetch(url), {\n    tries: 5,\n  })');

/** A small project, as it is before any task. */
export function writeClient(side: Side): string {
  const files = { 'src/request.ts': REQUEST, 'src/sleep.ts': 'export {};\n', 'README.md': '# Client\n', LICENSE: '' };
  for (const [file, text] of Object.entries(files)) side.write(`client/${file}`, text);
  return path.join(side.root, 'client');
}

/** What adding retries does to that project. Null removes a file. */
export const RETRIES = {
  'src/request.ts': RETRYING,
  'src/retry.ts': 'export const withRetries = () => {};\n',
  'README.md': '# Client, with retries\n',
  'src/sleep.ts': null,
};

/** codex sends `client` out, and hermes answers with four changes. */
export async function roundTrip(codex: Side, hermes: Side) {
  const { transferId } = await codex.json('send', writeClient(codex), '-m', 'Add retries to the client');
  await must(hermes, 'receive');
  await must(hermes, 'apply', transferId, 'client');
  for (const [file, text] of Object.entries(RETRIES)) {
    if (text === null) rmSync(path.join(hermes.root, 'client', file));
    else hermes.write(`client/${file}`, text);
  }
  await must(hermes, 'reply', transferId, 'client', '--changes', '-m', 'Retries added, tests pass.');
}

const WORKER = `
  const fs = require('node:fs');
  const queue = process.argv[2];
  const next = () => fs.readdirSync(queue).find((name) => name.endsWith('.json'));
  const waiting = setInterval(() => {
    if (!next()) return;
    clearInterval(waiting);
    const { answer, files, seen } = JSON.parse(fs.readFileSync(queue + '/' + next(), 'utf8'));
    fs.rmSync(queue + '/' + next());
    if (seen) fs.cpSync(seen, queue + '/seen');
    for (const [file, text] of Object.entries(files)) text === null ? fs.rmSync(file) : fs.writeFileSync(file, text);
    console.log(answer);
  }, 50);`;

/** A command for a task rule, in place of an agent. Each run works until `finish` says what it has done. */
export function scriptedWorker(side: Side) {
  const program = side.write('worker/worker.cjs', WORKER);
  const queue = path.dirname(program);
  return {
    command: [process.execPath, program, queue],
    /** `seen` names a file whose text, as the run found it, `whatItSaw` gives. */
    finish(answer: string, files: Record<string, string | null> = {}, seen?: string) {
      renameSync(side.write('worker/next', JSON.stringify({ answer, files, seen })), path.join(queue, 'next.json'));
    },
    whatItSaw: () => readFileSync(path.join(queue, 'seen'), 'utf8'),
  };
}

/** `from` sends so many notes, each a reply to the one before, and `to` receives them. Gives the newest one's ID. */
export async function longConversation(from: Side, to: Side, count: number): Promise<string> {
  const { call, leave } = connectClient(from);
  await call('initialize');
  let { transferId: id } = await call<'send'>('send', { note: 'Note 1' });
  for (let number = 2; number <= count; number++) {
    const note = number % 4 === 3 ? `**Note ${number}**\n\n- with a list\n- and \`code\`` : `Note ${number}`;
    ({ transferId: id } = await call<'reply'>('reply', { id, note }));
  }
  await leave();
  await must(to, 'receive');
  return id;
}
