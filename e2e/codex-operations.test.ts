import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { invoke } from '../src/core/api';
import { createEngine } from '../src/core/create-engine';
import { askToRun, hang, run, say } from './support/model';
import { available } from './support/needs';
import { deliver, sidesWithCodex } from './support/sides-with-codex';
import { must } from './support/waybill';

async function engineWithArrival() {
  const sides = await sidesWithCodex();
  const id = await deliver(sides.server, sides.desk, '--note', 'Please look');
  const engine = createEngine(sides.desk.env);
  onTestFinished(() => engine.scheduler.stop());
  const conversation = () => invoke(engine, 'conversation', { id });
  async function question() {
    const asking = async () => (await conversation()).items.find(({ status }) => status === 'asking');
    await expect.poll(asking).toBeDefined();
    return asking();
  }
  return { ...sides, id, engine, conversation, question };
}

describe.skipIf(!available('namespace'))('the operations that a window uses, with the real Codex', () => {
  test('a client that comes late finds the pending change, with its diff, and can answer it once', async () => {
    const { codex, desk, id, engine, question } = await engineWithArrival();
    const file = path.join(desk.root, 'new.txt');
    codex.script(
      run(`apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${file}\n+Hello\n*** End Patch\nEND`),
      say('Private words'),
    );
    const handed = invoke(engine, 'hand', { id, canApprove: true });

    const asked = await question();
    expect(asked).toMatchObject({ kind: 'fileChange', text: file, detail: 'Hello\n' });
    const answer = { id, itemId: asked?.id ?? '', approve: true };
    await invoke(engine, 'answerApproval', answer);
    await expect(invoke(engine, 'answerApproval', answer)).rejects.toMatchObject({ code: 'not-asked' });
    expect(await handed).toMatchObject({ outcome: 'completed', state: 'idle', answer: 'Private words' });
    expect(readFileSync(file, 'utf8')).toBe('Hello\n');
    expect(readFileSync(path.join(desk.home, 'run', 'events'), 'utf8')).not.toContain('Private words');
  });

  test('Stop ends a turn that waits for approval, and the command is not run', async () => {
    const { codex, desk, id, engine, question } = await engineWithArrival();
    const file = path.join(desk.root, 'made');
    codex.script(askToRun(`touch ${file}`, 'Harmless'));
    const handed = invoke(engine, 'hand', { id, canApprove: true });
    await question();
    await invoke(engine, 'stopCodex', { id });
    const { outcome, items } = await handed;
    expect(outcome).toBe('stopped');
    expect(items.at(-1)?.status).toMatch(/stopped|declined/);
    expect(existsSync(file)).toBe(false);
  });

  test.each(['quarantine', 'delete'])(
    '%s ends the turn that works on a transfer before its folder moves',
    async (verb) => {
      const { codex, desk, id, engine, question } = await engineWithArrival();
      codex.script(askToRun('true', 'Harmless'));
      const handed = invoke(engine, 'hand', { id, canApprove: true });
      await question();
      // Its last step is told once Codex has gone, and before the turn lets go of the transfer.
      let stillThere = false;
      const unsubscribe = engine.bus.subscribe((event) => {
        if (event.type === 'codex' && event.item) stillThere = existsSync(path.join(desk.home, 'inbox', id));
      });
      onTestFinished(unsubscribe);
      await must(desk, verb, id);
      expect([(await handed).outcome, stillThere]).toEqual(['stopped', true]);
    },
  );

  test('a turn in another process shows as such, and is free again when that process is killed', async () => {
    const { codex, desk, id, engine, conversation } = await engineWithArrival();
    codex.script(hang, say('Resumed'));
    const other = desk.spawn('hand', id, '--prompt', 'From the terminal');
    await expect.poll(() => codex.requests.length).toBe(1);
    expect(await conversation()).toMatchObject({ state: 'elsewhere', items: [{ text: 'From the terminal' }] });

    other.kill('SIGKILL');
    await expect.poll(async () => (await conversation()).state).toBe('idle');
    expect((await invoke(engine, 'hand', { id })).answer).toBe('Resumed');
    expect(codex.requests[1]?.raw).toContain('From the terminal');
  });
});
